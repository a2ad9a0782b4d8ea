"""The scores of a text-prompted system, and T-norm by utterance, phone and state.

Equations are those of Toledano et al., "Phoneme and Sub-Phoneme T-Normalization for
Text-Dependent Speaker Recognition".
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.corpora.lexicon import STATES_PER_PHONE
from scorenorm.scores import RawScores, StateScores, trials_by_test
from scorenorm.store.artifact import Artifact

Level = Literal["all_frames", "utterance", "phone", "state"]

FLOOR = 0.1  # of the median deviation over the utterance's units
ROUNDING = 1e-4  # a smaller spread of log-likelihoods is float32's, not the cohort's


class PhoneProfile(NamedTuple):
    phones: list[str]
    claimed: Vector  # (phones,)
    cohort: Matrix  # (members, phones)


def unit_scores(states: StateScores, level: Level) -> tuple[Matrix, Matrix]:
    """Each speaker model's score (eq. 14) and weight (eq. 13) in each unit, as (models, units).

    A score is the mean over the model's own frames of the unit, minus the speaker-independent
    model's over its own. A weight is the mean of the two frame counts, scaled to sum to 1.
    """
    sums, frames = (pooled(values, level) for values in states)
    means = sums / frames
    weights = frames[1:] + frames[0]
    return means[1:] - means[0], weights / weights.sum(axis=1, keepdims=True)


def plain_scores(states: StateScores, level: Level) -> Vector:
    """Each speaker model's score without normalisation: eq. 9, 10 or 12, by `level`."""
    scores, weights = unit_scores(states, level)
    return (scores * weights).sum(axis=1)


def tnorm_scores(
    states: StateScores, level: Level, *, members: int, sizes: Sequence[int]
) -> Matrix:
    """Standardise each unit's score by the first cohort models', then average (eq. 11 and 12).

    The first `members` speaker models are the cohort. Returns (sizes, the other models).
    """
    scores, weights = unit_scores(states, level)
    cohort, claimed, weights = scores[:members], scores[members:], weights[members:]
    counts = np.asarray(sizes)
    offsets = cohort - cohort[0]  # keeps the variance's subtraction accurate
    mean, square = (
        np.cumsum(offsets**power, axis=0)[counts - 1] / counts[:, None] for power in (1, 2)
    )
    scale = 1 / floored(np.sqrt(np.maximum(square - mean**2, 0)))
    return scale @ (weights * (claimed - cohort[0])).T - (scale * mean) @ weights.T


def trial_scores(states: StateScores, level: Level, members: int, sizes: Sequence[int]) -> Matrix:
    """One test's T-normalised scores as (sizes, trials); without sizes, one row of plain ones."""
    if sizes:
        return tnorm_scores(states, level, members=members, sizes=sizes)
    return plain_scores(states, level)[None, members:]


def phonetic_scores(raw: RawScores, level: Level, sizes: Sequence[int]) -> Matrix:
    """The same for all decisions."""
    assert raw.states is not None
    members, scores = raw.states.members, np.empty((len(sizes) or 1, len(raw.decisions.test)))
    for test, trials in trials_by_test(raw.decisions.test):
        scores[:, trials] = trial_scores(raw.states.of_test(test), level, members, sizes)
    return scores


def utterance_scores(raw: RawScores, sizes: Sequence[int]) -> Matrix:
    """The same for a system without states, such as a neural one."""
    decisions = raw.decisions
    if not sizes:
        return decisions.score[None]
    assert raw.cohort is not None
    cohort, rows = raw.cohort.of_tests(slice(None)).astype(np.float64), []
    for first in (cohort[:, :size] for size in sizes):
        deviation = np.where((spread := first.std(axis=1)) > ROUNDING, spread, 1.0)
        rows.append(
            (decisions.score - first.mean(axis=1)[decisions.test]) / deviation[decisions.test]
        )
    return np.array(rows)


def phone_profile(artifact: Artifact, trial: int) -> PhoneProfile:
    """The per-phone scores of one decision, beside the cohort's on the same utterance."""
    raw = RawScores.load(artifact)
    assert raw.states is not None
    members, test = raw.states.members, int(raw.decisions.test[trial])
    scores, _ = unit_scores(raw.states.of_test(test), "phone")
    row = members + np.count_nonzero(raw.decisions.test[:trial] == test)
    return PhoneProfile(raw.states.phones[test].split(), scores[row], scores[:members])


def pooled(values: Matrix, level: Level) -> Matrix:
    speech = values if level == "all_frames" else values[:, :-1]
    width = {"phone": STATES_PER_PHONE, "state": 1}.get(level, len(speech.T))
    return speech.reshape(len(speech), -1, width).sum(axis=2)


def floored(deviations: Matrix) -> Matrix:
    """Floor each row by the median of its units that have a spread; if none has, scale by 1."""
    spread = np.count_nonzero(deviations > ROUNDING, axis=1)[:, None]
    falling = -np.sort(-deviations, axis=1)
    middle = np.take_along_axis(falling, np.hstack([(spread - 1) // 2, spread // 2]), axis=1)
    floor = FLOOR * middle.mean(axis=1, keepdims=True)
    return np.where(spread > 0, np.maximum(deviations, floor), 1.0)
