"""The rows of cohort scores that a set of decisions uses."""

from collections.abc import Callable

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.backends.embedded import VectorCohort
from scorenorm.norms.blocks import Side
from scorenorm.norms.moments import moments_of, moments_of_products
from scorenorm.scores import Cohort, RawScores


def cohort_of(raw: RawScores) -> Cohort:
    assert raw.cohort is not None, "the config check refuses methods that need one"
    return raw.cohort


def model_side(raw: RawScores) -> Side:
    return Side.of(cohort_of(raw).of_models, cohort_of(raw).size, raw.decisions.model)


def test_side(raw: RawScores) -> Side:
    return Side.of(cohort_of(raw).of_tests, cohort_of(raw).size, raw.decisions.test)


def whole_moments(raw: RawScores, *, of_models: bool, members: Matrix | None = None) -> Matrix:
    """Each decision's mean and deviation of E or of X, as (2, decisions).

    `members` holds each member's own mean and deviation, by which to standardise it first.
    """
    cohort, side = cohort_of(raw), model_side(raw) if of_models else test_side(raw)
    if isinstance(cohort, VectorCohort) and (
        min(len(side.rows), cohort.size) > 2 * cohort.member_tests.shape[1]
    ):
        features = cohort.model_features if of_models else cohort.test_features
        theirs = cohort.member_tests if of_models else cohort.member_models
        moments = moments_of_products(features, side.rows, theirs, members)
    elif members is None:
        moments = side.reduce(moments_of)
    else:
        moments = side.reduce(lambda scores: moments_of((scores - members[0]) / members[1]))
    return moments.take(side.at, axis=1)


def joined(raw: RawScores) -> tuple[Callable[[Indices], Matrix], Indices, Indices]:
    """E and X as one table, and each decision's model's and test's row in it.

    A vector that is both a model and a test has one row.
    """
    cohort, models, tests = cohort_of(raw), raw.decisions.model, raw.decisions.test
    if isinstance(cohort, VectorCohort) and cohort.models is cohort.tests:
        return cohort.of_vectors, cohort.model_rows[models], cohort.test_rows[tests]

    def scores(rows: Indices) -> Matrix:
        of_models, of_tests = np.split(rows, [np.searchsorted(rows, cohort.model_count)])
        parts = [cohort.of_models(of_models)] if len(of_models) else []
        parts += [cohort.of_tests(of_tests - cohort.model_count)] if len(of_tests) else []
        return parts[0] if len(parts) == 1 else np.vstack(parts)

    return scores, models, tests + cohort.model_count


def rivals(raw: RawScores) -> Side:
    """In an open set, X is each decision's scores on the enrolled models other than its own."""
    watchlist, model, test = raw.watchlist, raw.decisions.model, raw.decisions.test
    assert watchlist is not None
    return Side.of(
        lambda rows: _without(watchlist[test[rows]], model[rows]),
        watchlist.shape[1] - 1,
        np.arange(len(test)),
    )


def neighbours(raw: RawScores) -> Side:
    """In an open set, the closeness of each decision's model to the other enrolled ones."""
    closeness = raw.closeness
    assert closeness is not None
    return Side.of(
        lambda rows: _without(closeness[rows], rows), len(closeness) - 1, raw.decisions.model
    )


def _without(scores: Matrix, columns: Indices) -> Matrix:
    kept = np.ones(scores.shape, bool)
    kept[np.arange(len(scores)), columns] = False
    return scores[kept].reshape(len(scores), -1)
