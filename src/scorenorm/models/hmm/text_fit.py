"""How well a sentence's best path fits an utterance, against the best state in every frame."""

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.corpora.lexicon import STATES_PER_PHONE
from scorenorm.models.hmm.phones import SPEECH_STATES
from scorenorm.models.hmm.sentence import Sentence

POOR_FIT = -4.0  # a frame's log emission minus its best
POOR_SECONDS = 0.1  # that one phone may fit poorly, as when it is mispronounced


def fit_sums(best: Matrix, sums: Matrix, counts: Matrix) -> Matrix:
    """Each position's score sum minus that of its frames' `best` emissions, (models, frames)."""
    ends = counts.cumsum(axis=1).astype(np.intp)
    before = np.pad(best.cumsum(axis=1, dtype=np.float64), ((0, 0), (1, 0)))
    return sums - np.diff(np.take_along_axis(before, ends, axis=1), prepend=0)


def extra_seconds(
    emissions: Matrix, best: Matrix, sentence: Sentence, counts: Matrix, energy: Vector, hop: float
) -> Vector:
    """For each model, the loud sound that its path hides in pauses or in stretched phones.

    `emissions` is (models, all states, frames). A frame is loud if it has more energy than the
    mean of those that are aligned with phones.
    """
    models, positions = counts.shape
    path = np.repeat(np.arange(counts.size), counts.ravel().astype(np.intp)).reshape(models, -1)
    states = sentence.states[path % positions]
    in_phone = states < SPEECH_STATES
    loud = energy > (in_phone @ energy / in_phone.sum(axis=1))[:, None]
    fit = np.take_along_axis(emissions, states[:, None], axis=1)[:, 0] - best
    unexplained = path[loud & (fit < POOR_FIT)] // STATES_PER_PHONE
    by_phone = hop * np.bincount(unexplained, minlength=counts.size // STATES_PER_PHONE)
    excused = POOR_SECONDS * sentence.speech[::STATES_PER_PHONE]
    return np.maximum(by_phone.reshape(models, -1) - excused, 0).sum(axis=1)
