"""The least deviation that a method divides by, learnt from the cohort and not from any trial."""

from collections.abc import Sequence

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.norms.moments import floor_of, leading_moments, top_members
from scorenorm.scores import Cohort

ROWS = 64  # a floor is a hundredth of their median deviation, so it need not be precise


def impostor_scores(cohort: Cohort) -> list[Matrix]:
    """Some rows like E's and some like X's, in which members stand in for models and tests.

    Imported scores may lack those of the cohort against itself. Then the rows are the files' own.
    """
    if not cohort.has_member_scores:
        sides = cohort.of_models(slice(None)), cohort.of_tests(slice(None))
        return [side[_spread_over(side.sum(axis=1))] for side in sides]
    rows = _spread_over(cohort.member_keys())
    blocks = [cohort.of_member_models(rows), cohort.of_member_tests(rows)]
    for block in blocks:
        for row, speaker in zip(block, cohort.speakers[rows], strict=True):
            own = cohort.speakers == speaker  # these are target scores
            row[own] = 0 if own.all() else row[~own].mean()
    return blocks


def floors_of(scores: Matrix, sizes: Sequence[int], *, crossed: bool) -> list[float]:
    """For each size, or for all members. If `crossed`, another row picks a row's members."""
    if not scores.size:
        return [0.0] * max(len(sizes), 1)
    if sizes:
        chosen = top_members(np.roll(scores, int(crossed), axis=0), sizes[-1])
        scores = np.take_along_axis(scores, chosen, axis=1)
    return list(map(floor_of, leading_moments(scores, sizes or [scores.shape[1]])[1]))


def _spread_over(keys: Vector) -> Indices:
    """Rows at even steps of their keys' ranks, so that the order of a file changes nothing."""
    steps = np.linspace(0, len(keys) - 1, min(len(keys), ROWS)).astype(np.intp)
    return np.argsort(keys)[steps]
