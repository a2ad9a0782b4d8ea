"""The methods of `formulas` over a system's raw scores, in blocks and at all sizes at once.

A method without a cohort size returns its scores. One with a size yields them for each of the
rising `sizes`.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.backends.cosine import CosineCohort
from scorenorm.errors import ScorenormError
from scorenorm.norms.blocks import Side, batches, crossed_moments
from scorenorm.norms.formulas import require_other_speakers, without_peers
from scorenorm.norms.moments import floored, moments_among, moments_of, standardise, top_moments
from scorenorm.norms.sizes import require_pairable
from scorenorm.scores import Cohort, RawScores, StoredCohort


def none(raw: RawScores) -> Vector:
    return raw.decisions.score


def wmn(raw: RawScores) -> Vector:
    return raw.relative_scores


def znorm(raw: RawScores) -> Vector:
    return _z(raw.relative_scores, _models(raw))


def tnorm(raw: RawScores) -> Vector:
    return _z(raw.relative_scores, _tests(raw))


def snorm(raw: RawScores) -> Vector:
    return next(asnorm1(raw, [_cohort(raw).size]))


def ztnorm(raw: RawScores) -> Vector:
    primed = _primed(_cohort(raw), _cohort(raw).of_member_models)
    return _z(znorm(raw), _tests(raw), primed)


def tznorm(raw: RawScores) -> Vector:
    primed = _primed(_cohort(raw), _cohort(raw).of_member_tests)
    return _z(tnorm(raw), _models(raw), primed)


def hnorm(raw: RawScores) -> Vector:
    if raw.conditions is None:
        raise ScorenormError(
            "`hnorm` needs the conditions of the tests and of the cohort, and they are not known. "
            "Add a `condition` column to the tables that describe them, or drop `hnorm`."
        )
    members, tests = raw.conditions.of_members, raw.conditions.of_tests[raw.decisions.test]
    # One count more than there are conditions, so that an unknown one, -1, finds no peer.
    peers = np.bincount(members[members >= 0], minlength=len(raw.conditions.names) + 1)
    tests = np.where(without_peers(peers[tests]), -1, tests)
    conditions, condition_at = np.unique(tests, return_inverse=True)
    groups = [(members == condition) | (condition < 0) for condition in conditions]
    models = _models(raw)
    moments = models.reduce(lambda e: np.stack([moments_of(e[:, g]) for g in groups], axis=1))
    return standardise(raw.relative_scores, moments[:, condition_at, models.at])


def asnorm1(raw: RawScores, sizes: Sequence[int]) -> Iterator[Vector]:
    scores, both = raw.relative_scores, _models_then_tests(raw)
    models, tests = np.split(both.at, 2)
    for batch in batches(sizes, len(both.rows)):
        for moments in both.reduce(partial(top_moments, sizes=batch), batch[-1]).swapaxes(0, 1):
            yield _symmetric(scores, moments.take(models, axis=1), moments.take(tests, axis=1))


def asnorm2(raw: RawScores, sizes: Sequence[int]) -> Iterator[Vector]:
    scores, models, tests = raw.relative_scores, _models(raw), _tests(raw)
    for batch in batches(sizes, len(scores)):
        e = crossed_moments(models, by=tests, sizes=batch)
        x = crossed_moments(tests, by=models, sizes=batch)
        for index in range(len(batch)):
            yield _symmetric(scores, e[:, index], x[:, index])
        del e, x  # before the next batch is computed


def cn(raw: RawScores, sizes: Sequence[int]) -> Iterator[Vector]:
    scores, models, tests = raw.relative_scores, _models(raw), _tests(raw)
    for batch in batches(sizes, len(scores)):
        yield from (scores - mean for mean in crossed_moments(tests, by=models, sizes=batch)[0])


def ucn(raw: RawScores, sizes: Sequence[int]) -> Iterator[Vector]:
    scores, tests = raw.relative_scores, _tests(raw)
    for batch in batches(sizes, len(tests.rows)):
        means = tests.reduce(partial(top_moments, sizes=batch), batch[-1])[0]
        yield from (scores - mean[tests.at] for mean in means)


def watchlist_tnorm(raw: RawScores) -> Vector:
    assert raw.watchlist is not None
    watchlist = Side.of(raw.watchlist.__getitem__, raw.watchlist.shape[1], raw.decisions.test)
    return _z(raw.decisions.score, watchlist)


def watchlist_cn(raw: RawScores, sizes: Sequence[int]) -> Iterator[Vector]:
    return cn(_rivals_as_cohort(raw), sizes)


def watchlist_ucn(raw: RawScores, sizes: Sequence[int]) -> Iterator[Vector]:
    return ucn(_rivals_as_cohort(raw), sizes)


def _rivals_as_cohort(raw: RawScores) -> RawScores:
    """In an open set the cohort is the enrolled models but the winner, and E their closeness."""
    assert raw.watchlist is not None
    models = np.arange(raw.watchlist.shape[1])
    x = _without(raw.watchlist, raw.decisions.model)
    e = x[:0] if raw.closeness is None else _without(raw.closeness, models)
    return RawScores(raw.decisions, cohort=StoredCohort(e, x, None, models[1:]))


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
    if isinstance(cohort, CosineCohort):
        rows = np.concatenate([cohort.model_rows[models], cohort.test_rows[tests]])
        return Side.of(cohort.of_vectors, cohort.size, rows)

    def scores(rows: Indices) -> Matrix:
        of_models, of_tests = np.split(rows, [np.searchsorted(rows, cohort.model_count)])
        return np.vstack(
            [cohort.of_models(of_models), cohort.of_tests(of_tests - cohort.model_count)]
        )

    return Side.of(scores, cohort.size, np.concatenate([models, tests + cohort.model_count]))


def _z(scores: Vector, side: Side, statistic: Callable[[Matrix], Matrix] = moments_of) -> Vector:
    return standardise(scores, side.reduce(statistic).take(side.at, axis=1))


def _symmetric(scores: Vector, of_models: Matrix, of_tests: Matrix) -> Vector:
    return (standardise(scores, of_models) + standardise(scores, of_tests)) / 2


def _primed(cohort: Cohort, of_members: Callable[[Indices], Matrix]) -> Callable[[Matrix], Matrix]:
    """The moments of X' or E', where each member is standardised on the other speakers."""
    speakers = cohort.speakers
    require_pairable(cohort.size)
    require_other_speakers(speakers)
    moments = np.empty((2, cohort.size))
    for place, piece in Side.of(of_members, cohort.size, np.arange(cohort.size)).pieces():
        moments[:, place] = moments_among(piece, speakers[place, None] != speakers)
    mean, deviation = moments[0], floored(moments[1])
    return lambda scores: moments_of((scores - mean) / deviation)
