"""How well a sentence's best path fits an utterance, against the best state in every frame.

A frame's fit is its log emission on the path minus its highest one, so it is at most 0.
"""

from typing import Any

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.corpora.lexicon import STATES_PER_PHONE
from scorenorm.models.hmm.sentence import Sentence

WORST_FIT = -10.0  # a floor, so that one mispronounced phone cannot outweigh the others
UNEXPLAINED = -12.0, -4.0  # between these fits, a frame counts as extra sound from wholly to not
EXCUSED_SECONDS = 0.05  # of such frames, in each phone or pause


def path_fits(
    emissions: Matrix, best: Matrix, sentence: Sentence, counts: Matrix, hop: float
) -> tuple[Matrix, Vector]:
    """Each position's sum of fits, and the seconds hidden in pauses or in stretched phones.

    `emissions` is (models, all states, frames), `best` their maximum over the states, and
    `counts` the (models, positions) frames of each model's path.
    """
    models, positions = counts.shape
    path = np.repeat(np.arange(counts.size), counts.ravel().astype(np.intp))
    states = sentence.states[path % positions].reshape(models, 1, -1)
    fits = (np.take_along_axis(emissions, states, axis=1)[:, 0] - best).ravel()
    sums: Any = np.bincount(path, np.maximum(fits, WORST_FIT), counts.size).reshape(counts.shape)
    seconds = np.bincount(path, np.interp(fits, UNEXPLAINED, (hop, 0)), counts.size)
    by_phone = seconds.reshape(models, -1, STATES_PER_PHONE).sum(axis=2)
    return sums.astype(np.float64), np.maximum(by_phone - EXCUSED_SECONDS, 0).sum(axis=1)
