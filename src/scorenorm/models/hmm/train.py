"""Speaker-independent phone models, from a flat start or from phone labels."""

from collections.abc import Iterator, Sequence

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.corpora.lexicon import PHONES, SILENCE, STATES_PER_PHONE
from scorenorm.corpora.manifest import PhoneLabel
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.models.hmm.bank import HmmBank
from scorenorm.models.hmm.phones import FIRST_STATE, STATES, PhoneModels
from scorenorm.models.hmm.sentence import Sentence
from scorenorm.models.hmm.statistics import Statistics, TranscribedFrames, reestimated
from scorenorm.progress import progress

FLAT_START_FRAMES = 60_000
FLAT_START_PASSES = 5
PASSES = 4  # at each mixture size
REALIGN_UP_TO = 16  # Gaussians per state; larger mixtures hardly move a boundary
VARIANCE_FLOOR = 0.01  # of the variance of all frames
FRAMES_TO_SPLIT = 40
VARIANCE_FRAMES = 15


def train_phones(
    speech: Sequence[TranscribedFrames],
    gaussians: int,
    *,
    labelled: Sequence[Indices] | None = None,
) -> PhoneModels:
    """Train single Gaussians, then split them until each state has `gaussians`.

    `labelled` gives each frame's state, to start from. Without it, all states start equal and
    forward-backward on the shortest utterances tells them apart. Viterbi training does the rest.
    """
    frames = sum(len(utterance.frames) for utterance in speech)
    if frames < 2 * STATES * gaussians:
        raise ScorenormError(
            f"{frames:,} frames of world speech cannot support {STATES * gaussians:,} Gaussians "
            f"({gaussians} in each of {STATES} states). Lower `gaussians`, or use a larger `world`."
        )
    seen = set(np.concatenate([utterance.sentence.distinct for utterance in speech]).tolist())
    if unseen := [phone for phone in PHONES if FIRST_STATE[phone] not in seen]:
        warn(f"The world speech lacks the phones {a_few(unseen, shown=8)}: they stay untrained.")

    models = _flat(speech, frames)
    floor = VARIANCE_FLOOR * models.variances[0, 0]
    if labelled is None:
        first = list(_shortest(speech))
        for _ in progress(range(FLAT_START_PASSES), "flat start"):
            statistics = Statistics.of(models, first)
            models = reestimated(statistics, floor=floor, variance_frames=VARIANCE_FRAMES)

    sizes = [2**step for step in range((gaussians - 1).bit_length())] + [gaussians]
    paths = _best_paths(models, speech) if labelled is None else labelled
    for size in progress([1, *sizes], "phone models"):
        if size > models.weights.shape[1]:
            models = _split(models, statistics.counts, size)
        for _ in range(1 if size == 1 else PASSES):
            statistics = Statistics(models)
            for utterance, path in zip(speech, paths, strict=True):
                statistics.add_path(utterance.frames, path)
            models = reestimated(statistics, floor=floor, variance_frames=VARIANCE_FRAMES)
        if size <= REALIGN_UP_TO:
            paths = _best_paths(models, speech)
    return models


def labelled_path(labels: Sequence[PhoneLabel], times: Vector) -> Indices:
    """The state at each of `times`: phones split evenly into states; gaps are silence."""
    starts, ends = np.array([label[:2] for label in labels]).T
    firsts = np.array([FIRST_STATE[label.phone] for label in labels])
    at = np.maximum(np.searchsorted(starts, times, side="right") - 1, 0)
    elapsed = (times - starts[at]) / np.maximum(ends - starts, 1e-9)[at]
    states = firsts[at] + np.floor(STATES_PER_PHONE * elapsed)
    inside = (elapsed >= 0) & (elapsed < 1)
    return np.where(inside, states, FIRST_STATE[SILENCE] + 1).astype(np.int8)


def _flat(speech: Sequence[TranscribedFrames], count: int) -> PhoneModels:
    mean = sum(frames.sum(axis=0, dtype=np.float64) for frames, _ in speech) / count
    variance = sum(np.square(frames - mean).sum(axis=0) for frames, _ in speech) / count
    return PhoneModels(
        weights=np.ones((STATES, 1)),
        means=np.tile(mean, (STATES, 1, 1)),
        variances=np.tile(np.maximum(variance, 1e-6), (STATES, 1, 1)),
        stay=np.full(STATES, 0.6),
    )


def _shortest(speech: Sequence[TranscribedFrames]) -> Iterator[TranscribedFrames]:
    frames = 0
    for utterance in sorted(speech, key=lambda utterance: len(utterance.frames)):
        yield utterance
        if (frames := frames + len(utterance.frames)) >= FLAT_START_FRAMES:
            return


def _best_paths(models: PhoneModels, speech: Sequence[TranscribedFrames]) -> list[Indices]:
    bank = HmmBank.of(models)

    def path(frames: Matrix, sentence: Sentence) -> Indices:
        _, counts = bank.align(frames, sentence, [0])
        return np.repeat(sentence.states.astype(np.int8), counts[0].astype(np.intp))

    return [path(*utterance) for utterance in progress(speech, "aligning the world")]


def _split(models: PhoneModels, counts: Matrix, size: int) -> PhoneModels:
    """Split each state's heaviest Gaussians. One with too few frames gives two equal copies."""
    states = np.arange(STATES)[:, None]
    heaviest = states, np.argsort(-counts, axis=1, kind="stable")[:, : size - counts.shape[1]]
    step = 0.2 * np.sqrt(models.variances[heaviest])
    step[counts[heaviest] < FRAMES_TO_SPLIT] = 0
    weights, means = models.weights.copy(), models.means.copy()
    weights[heaviest] /= 2
    means[heaviest] -= step
    return PhoneModels(
        weights=np.hstack([weights, weights[heaviest]]),
        means=np.hstack([means, means[heaviest] + 2 * step]),
        variances=np.hstack([models.variances, models.variances[heaviest]]),
        stay=models.stay,
    )
