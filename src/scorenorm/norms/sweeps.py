"""The methods of `formulas` over a system's raw scores, in blocks and at all sizes at once.

A method without a cohort size takes its fitted normaliser and returns its scores. One with a size
takes a normaliser for each size, in rising order, and yields the scores of each.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.backends.embedded import VectorCohort
from scorenorm.errors import ScorenormError
from scorenorm.norms.blocks import Side, batches, crossed_moments
from scorenorm.norms.formulas import without_peers
from scorenorm.norms.moments import moments_of, standardise, top_moments
from scorenorm.scores import Cohort, RawScores

if TYPE_CHECKING:
    from scorenorm.norms.normaliser import Normaliser


def none(raw: RawScores, fit: Normaliser) -> Vector:
    return raw.decisions.score


def wmn(raw: RawScores, fit: Normaliser) -> Vector:
    return raw.relative_scores


def znorm(raw: RawScores, fit: Normaliser) -> Vector:
    return _z(raw.relative_scores, _models(raw), fit.model_floor)


def tnorm(raw: RawScores, fit: Normaliser) -> Vector:
    return _z(raw.relative_scores, _tests(raw), fit.test_floor)


def snorm(raw: RawScores, fit: Normaliser) -> Vector:
    return next(asnorm1(raw, [fit]))


def ztnorm(raw: RawScores, fit: Normaliser) -> Vector:
    return _z(znorm(raw, fit), _tests(raw), fit.test_floor, fit.member_moments)


def tznorm(raw: RawScores, fit: Normaliser) -> Vector:
    return _z(tnorm(raw, fit), _models(raw), fit.model_floor, fit.member_moments)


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
    models = _models(raw)
    moments = models.reduce(lambda e: np.stack([moments_of(e[:, g]) for g in groups], axis=1))
    return standardise(raw.relative_scores, moments[:, condition_at, models.at], fit.model_floor)


def asnorm1(raw: RawScores, fits: Sequence[Normaliser]) -> Iterator[Vector]:
    scores, both = raw.relative_scores, _models_then_tests(raw)
    models, tests = both.at[: len(scores)], both.at[len(scores) :]
    for batch, sizes in _batches(fits, both, len(both.rows)):
        moments = both.reduce(partial(top_moments, sizes=sizes), sizes[-1]).swapaxes(0, 1)
        for fit, own in zip(batch, moments, strict=True):
            yield _symmetric(scores, own.take(models, axis=1), own.take(tests, axis=1), fit)
        del moments, own  # before the next batch is computed


def asnorm2(raw: RawScores, fits: Sequence[Normaliser]) -> Iterator[Vector]:
    scores, models, tests = raw.relative_scores, _models(raw), _tests(raw)
    for batch, sizes in _batches(fits, tests, len(scores)):
        e = crossed_moments(models, by=tests, sizes=sizes)
        x = crossed_moments(tests, by=models, sizes=sizes)
        for index, fit in enumerate(batch):
            yield _symmetric(scores, e[:, index], x[:, index], fit)
        del e, x


def cn(raw: RawScores, fits: Sequence[Normaliser]) -> Iterator[Vector]:
    return _minus_closest(raw.relative_scores, _models(raw), _tests(raw), fits)


def ucn(raw: RawScores, fits: Sequence[Normaliser]) -> Iterator[Vector]:
    return _minus_highest(raw.relative_scores, _tests(raw), fits)


def watchlist_tnorm(raw: RawScores, fit: Normaliser) -> Vector:
    assert raw.watchlist is not None
    watchlist = Side.of(raw.watchlist.__getitem__, raw.watchlist.shape[1], raw.decisions.test)
    return _z(raw.decisions.score, watchlist, fit.test_floor)


def watchlist_cn(raw: RawScores, fits: Sequence[Normaliser]) -> Iterator[Vector]:
    closeness = raw.closeness
    assert closeness is not None
    models = Side.of(
        lambda rows: _without(closeness[rows], rows), len(closeness) - 1, raw.decisions.model
    )
    return _minus_closest(raw.decisions.score, models, _rivals(raw), fits)


def watchlist_ucn(raw: RawScores, fits: Sequence[Normaliser]) -> Iterator[Vector]:
    return _minus_highest(raw.decisions.score, _rivals(raw), fits)


def _minus_closest(
    scores: Vector, models: Side, tests: Side, fits: Sequence[Normaliser]
) -> Iterator[Vector]:
    for _, sizes in _batches(fits, tests, len(scores)):
        yield from (scores - mean for mean in crossed_moments(tests, by=models, sizes=sizes)[0])


def _minus_highest(scores: Vector, tests: Side, fits: Sequence[Normaliser]) -> Iterator[Vector]:
    for _, sizes in _batches(fits, tests, len(tests.rows)):
        means = tests.reduce(partial(top_moments, sizes=sizes), sizes[-1])[0]
        yield from (scores - mean[tests.at] for mean in means)


def _batches(
    fits: Sequence[Normaliser], side: Side, rows: int
) -> Iterator[tuple[Sequence[Normaliser], list[int]]]:
    """The normalisers that fit in memory together, with their sizes. No size means all members."""
    for span in batches(len(fits), rows):
        yield fits[span], [fit.size or side.members for fit in fits[span]]


def _rivals(raw: RawScores) -> Side:
    """In an open set, X is each decision's scores on the enrolled models other than its own."""
    watchlist, model, test = raw.watchlist, raw.decisions.model, raw.decisions.test
    assert watchlist is not None
    return Side.of(
        lambda rows: _without(watchlist[test[rows]], model[rows]),
        watchlist.shape[1] - 1,
        np.arange(len(test)),
    )


def _without(scores: Matrix, columns: Indices) -> Matrix:
    return scores[np.arange(scores.shape[1]) != columns[:, None]].reshape(len(scores), -1)


def _cohort(raw: RawScores) -> Cohort:
    assert raw.cohort is not None, "the config check refuses methods that need one"
    return raw.cohort


def _models(raw: RawScores) -> Side:
    return Side.of(_cohort(raw).of_models, _cohort(raw).size, raw.decisions.model)


def _tests(raw: RawScores) -> Side:
    return Side.of(_cohort(raw).of_tests, _cohort(raw).size, raw.decisions.test)


def _models_then_tests(raw: RawScores) -> Side:
    """Both sides as one, in which a vector that is a model and a test is scored once."""
    cohort, models, tests = _cohort(raw), raw.decisions.model, raw.decisions.test
    if isinstance(cohort, VectorCohort) and cohort.models is cohort.tests:
        rows = np.concatenate([cohort.model_rows[models], cohort.test_rows[tests]])
        return Side.of(cohort.of_vectors, cohort.size, rows)

    def scores(rows: Indices) -> Matrix:
        first_test = np.searchsorted(rows, cohort.model_count)
        of_tests = cohort.of_tests(rows[first_test:] - cohort.model_count)
        return np.vstack([cohort.of_models(rows[:first_test]), of_tests])

    return Side.of(scores, cohort.size, np.concatenate([models, tests + cohort.model_count]))


def _z(scores: Vector, side: Side, floor: float, members: Matrix | None = None) -> Vector:
    """z(s; S), or z(s; S') given each member's own mean and deviation."""
    moments = side.reduce(
        moments_of if members is None else lambda each: moments_of((each - members[0]) / members[1])
    )
    return standardise(scores, moments.take(side.at, axis=1), floor)


def _symmetric(scores: Vector, of_models: Matrix, of_tests: Matrix, fit: Normaliser) -> Vector:
    z_scores = standardise(scores, of_models, fit.model_floor)
    return (z_scores + standardise(scores, of_tests, fit.test_floor)) / 2
