"""Every method over a system's raw scores, in blocks and at all sizes at once.

A method without a cohort size takes its fitted normaliser and returns its scores. One with a size
takes a normaliser for each size, in rising order, and yields the scores of each.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.errors import ScorenormError
from scorenorm.norms.adaptive import adaptive as adaptive
from scorenorm.norms.adnorm import adnorm as adnorm
from scorenorm.norms.blocks import Side, batches, crossed_moments
from scorenorm.norms.formulas import without_peers
from scorenorm.norms.moments import moments_by, moments_of, standardise
from scorenorm.norms.near import profiles_of_models
from scorenorm.norms.sides import (
    cohort_of,
    model_side,
    neighbours,
    rivals,
    test_side,
    whole_moments,
)
from scorenorm.scores import RawScores

if TYPE_CHECKING:
    from scorenorm.norms.normaliser import Normaliser


def none(raw: RawScores, fit: Normaliser) -> Vector:
    return raw.decisions.score


def wmn(raw: RawScores, fit: Normaliser) -> Vector:
    return raw.relative_scores


def znorm(raw: RawScores, fit: Normaliser) -> Vector:
    return standardise(raw.relative_scores, whole_moments(raw, of_models=True), fit.model_floor)


def tnorm(raw: RawScores, fit: Normaliser) -> Vector:
    return standardise(raw.relative_scores, whole_moments(raw, of_models=False), fit.test_floor)


def snorm(raw: RawScores, fit: Normaliser) -> Vector:
    return (znorm(raw, fit) + tnorm(raw, fit)) / 2


def ztnorm(raw: RawScores, fit: Normaliser) -> Vector:
    moments = whole_moments(raw, of_models=False, members=fit.member_moments)
    return standardise(znorm(raw, fit), moments, fit.test_floor)


def tznorm(raw: RawScores, fit: Normaliser) -> Vector:
    moments = whole_moments(raw, of_models=True, members=fit.member_moments)
    return standardise(tnorm(raw, fit), moments, fit.model_floor)


def hnorm(raw: RawScores, fit: Normaliser) -> Vector:
    known = raw.conditions
    if known is None or (known.of_members < 0).all() or (known.of_tests < 0).all():
        raise ScorenormError(
            "`hnorm` needs the conditions of the tests and of the cohort, and they are not known. "
            "Add a `condition` column to the tables that describe them, or drop `hnorm`."
        )
    members, tests = known.of_members, known.of_tests[raw.decisions.test]
    # One count more than there are conditions, so that an unknown one, -1, finds no peer.
    peers = np.bincount(members[members >= 0], minlength=len(known.names) + 1)
    tests = np.where(without_peers(peers[tests]), -1, tests)
    conditions, condition_at = np.unique(tests, return_inverse=True)
    groups = [(members == condition) | (condition < 0) for condition in conditions]
    models = model_side(raw)
    moments = models.reduce(lambda e: np.stack([moments_of(e[:, g]) for g in groups], axis=1))
    return standardise(raw.relative_scores, moments[:, condition_at, models.at], fit.model_floor)


def atnorm(raw: RawScores, fits: Sequence[Normaliser]) -> Iterator[Vector]:
    cohort, scores = cohort_of(raw), raw.relative_scores
    near = Side.of(
        lambda rows: fits[0].nearness(profiles_of_models(cohort, rows)),
        cohort.size,
        raw.decisions.model,
    )
    for fit, moments in _crossed(test_side(raw), near, fits):
        yield standardise(scores, moments, fit.test_floor)


def watchlist_tnorm(raw: RawScores, fit: Normaliser) -> Vector:
    assert raw.watchlist is not None
    watchlist = Side.of(raw.watchlist.__getitem__, raw.watchlist.shape[1], raw.decisions.test)
    moments = watchlist.reduce(moments_of).take(watchlist.at, axis=1)
    return standardise(raw.decisions.score, moments, fit.test_floor)


def watchlist_cn(raw: RawScores, fits: Sequence[Normaliser]) -> Iterator[Vector]:
    tests, models = rivals(raw), neighbours(raw)
    if len(tests.at) == len(fits) == 1:  # a service's call needs no blocks
        x, closeness = tests.scores(tests.rows), models.scores(models.rows)
        yield raw.decisions.score - moments_by(x, closeness, fits[0].size or 0)[0]
        return
    for _, moments in _crossed(tests, models, fits):
        yield raw.decisions.score - moments[0]


def watchlist_ucn(raw: RawScores, fits: Sequence[Normaliser]) -> Iterator[Vector]:
    tests = rivals(raw)
    for span in batches(len(fits), len(tests.rows)):
        for mean in tests.top_moments([fit.size or 0 for fit in fits[span]])[0]:
            yield raw.decisions.score - mean[tests.at]


def _crossed(
    scored: Side, by: Side, fits: Sequence[Normaliser]
) -> Iterator[tuple[Normaliser, Matrix]]:
    """Each normaliser, with every decision's moments of S[top(B)] at its size."""
    for span in batches(len(fits), len(scored.at)):
        sizes = [fit.size or 0 for fit in fits[span]]
        result = np.empty((len(scored.at), len(sizes), 2))
        for decisions, moments in crossed_moments(scored, by=by, sizes=sizes):
            result[decisions] = moments.T
        for column, fit in enumerate(fits[span]):
            yield fit, result[:, column].T.copy()
        del result  # before the next batch is made
