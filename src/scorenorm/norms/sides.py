"""The rows of cohort scores that a set of decisions uses."""

from collections.abc import Callable

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.backends.embedded import VectorCohort
from scorenorm.norms.blocks import CohortRows
from scorenorm.norms.moments import (
    floor_of,
    floored,
    moments_among,
    moments_of,
    moments_of_products,
)
from scorenorm.norms.sizes import require_pairable
from scorenorm.scores import Cohort, RawScores


def cohort_of(raw: RawScores) -> Cohort:
    assert raw.cohort is not None, "the config check refuses methods that need one"
    return raw.cohort


def side_rows(raw: RawScores, side: int) -> CohortRows:
    cohort, decisions = cohort_of(raw), raw.decisions
    scores = (cohort.of_models, cohort.of_tests)[side]
    return CohortRows.of(scores, cohort.size, (decisions.model, decisions.test)[side])


def whole_moments(raw: RawScores, side: int, members: Matrix | None = None) -> Matrix:
    """Each decision's mean and deviation of E or of X, as (2, decisions).

    `members` holds each member's own mean and deviation, by which to standardise it first.
    """
    cohort, used = cohort_of(raw), side_rows(raw, side)
    if isinstance(cohort, VectorCohort) and (
        min(len(used.rows), cohort.size) > 2 * cohort.member_tests.shape[1]
    ):
        features = (cohort.model_features, cohort.test_features)[side]
        theirs = (cohort.member_tests, cohort.member_models)[side]
        moments = moments_of_products(features, used.rows, theirs, members)
    elif members is None:
        moments = used.reduce(moments_of)
    else:
        moments = used.reduce(lambda scores: moments_of((scores - members[0]) / members[1]))
    return moments.take(used.at, axis=1)


def member_moments(raw: RawScores, side: int) -> Matrix:
    """Each member's mean and floored deviation over the other cohort speakers: (2, members)."""
    cohort = cohort_of(raw)
    require_pairable(cohort.speakers)
    scores = (cohort.of_member_models, cohort.of_member_tests)[side]
    moments = np.empty((2, cohort.size))
    for place, piece in CohortRows.of(scores, cohort.size, np.arange(cohort.size)).pieces():
        moments[:, place] = moments_among(piece, cohort.speakers[place, None] != cohort.speakers)
    moments[1] = floored(moments[1], floor_of(moments[1]))
    return moments


def joined(raw: RawScores) -> tuple[Callable[[Indices], Matrix], tuple[Indices, Indices]]:
    """E and X as one table, and each decision's model's and test's row in it.

    A vector that is both a model and a test has one row.
    """
    cohort, models, tests = cohort_of(raw), raw.decisions.model, raw.decisions.test
    if isinstance(cohort, VectorCohort) and cohort.models is cohort.tests:
        return cohort.of_vectors, (cohort.model_rows[models], cohort.test_rows[tests])

    def scores(rows: Indices) -> Matrix:
        of_models, of_tests = np.split(rows, [np.searchsorted(rows, cohort.model_count)])
        parts = [cohort.of_models(of_models)] if len(of_models) else []
        parts += [cohort.of_tests(of_tests - cohort.model_count)] if len(of_tests) else []
        return parts[0] if len(parts) == 1 else np.vstack(parts)

    return scores, (models, tests + cohort.model_count)


def rivals(raw: RawScores) -> CohortRows:
    """In an open set, X is each decision's scores on the enrolled models other than its own."""
    watchlist, model, test = raw.watchlist, raw.decisions.model, raw.decisions.test
    assert watchlist is not None
    return CohortRows.of(
        lambda rows: _without(watchlist[test[rows]], model[rows]),
        watchlist.shape[1] - 1,
        np.arange(len(test)),
    )


def neighbours(raw: RawScores) -> CohortRows:
    """In an open set, the closeness of each decision's model to the other enrolled ones."""
    closeness = raw.closeness
    assert closeness is not None
    return CohortRows.of(
        lambda rows: _without(closeness[rows], rows), len(closeness) - 1, raw.decisions.model
    )


def _without(scores: Matrix, columns: Indices) -> Matrix:
    kept = np.ones(scores.shape, bool)
    kept[np.arange(len(scores)), columns] = False
    return scores[kept].reshape(len(scores), -1)
