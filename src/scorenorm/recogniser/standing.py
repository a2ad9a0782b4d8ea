"""How far one person stands out among the people whom a model has scored.

It needs no threshold, so it also works for a model whose channel raises all its scores.
"""

import numpy as np
from numpy.typing import ArrayLike

from scorenorm.arrays import Indices, Matrix
from scorenorm.calibration.tails import for_few, tail_quantile, upper_deviate
from scorenorm.recogniser.sample import SampleLabels

FEWEST_PEOPLE = 8
# The chance that one other person is taken for a model's own voice, as a share of the model's false
# alarms. Each such mistake hides a stranger who would have raised the threshold.
DOUBT, MOST_DOUBT = 0.1, 0.001
TRIMMED = 0.05


def standing(scores: Matrix, people: Indices, conditions: Indices) -> Matrix:
    """Each person's mean score in deviations above the others': (people, models).

    `scores` is (tests, models), and `people` are numbered from 0. All are zero among too few.
    """
    counts = np.bincount(people)
    means = np.zeros((len(counts), scores.shape[1]))
    if len(counts) < FEWEST_PEOPLE:
        return means
    centred = scores - np.median(scores, axis=0)
    for condition in np.flatnonzero(np.bincount(conditions) >= FEWEST_PEOPLE).tolist():
        if len(np.unique(people[own := conditions == condition])) >= FEWEST_PEOPLE:
            centred[own] = scores[own] - np.median(scores[own], axis=0)
    np.add.at(means, people, centred)
    means /= counts[:, None]
    others = np.sort(means, axis=0)[: -max(int(TRIMMED * len(means)), 1)]
    deviation = others.std(axis=0, ddof=1)
    return (means - others.mean(axis=0)) / np.where(deviation, deviation, np.inf)


def numbered(labels: ArrayLike) -> Indices:
    return np.unique(labels, return_inverse=True)[1]


def own_standing(
    labels: SampleLabels, models: Indices, tests: Indices, raw: Matrix, rate: float
) -> float:
    """Between where other people end and where the models' own speakers begin."""
    counted = labels.folds[tests] < 0
    names, people = np.unique(labels.speakers[tests[counted]], return_inverse=True)
    if len(names) < FEWEST_PEOPLE:
        return np.inf
    found = standing(raw[counted], people, numbered(labels.conditions[tests[counted]]))
    own = names[:, None] == labels.model_speakers[models]
    doubt = min(DOUBT * rate, MOST_DOUBT)
    highest = max(tail_quantile(found[~own], doubt), for_few(upper_deviate(doubt), len(names)))
    lowest = np.quantile(found[own], 0.1) if own.any() else highest
    return float(max(highest, (highest + lowest) / 2))
