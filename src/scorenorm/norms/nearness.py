"""near(v): the members whose scores against the whole cohort lie closest to v's.

With p a model's scores and q a member's, the nearest members have the highest p·q - |q|²/2.
Vectors' scores are their features times the members', C, so CᵀC stands in for all of them.
"""

from collections.abc import Callable

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.backends.embedded import VectorCohort
from scorenorm.norms.blocks import CohortRows
from scorenorm.norms.ranking import spans
from scorenorm.norms.sides import cohort_of
from scorenorm.scores import Cohort, RawScores

ROWS_AT_ONCE = 2048


def fit_nearness(cohort: Cohort) -> tuple[Vector, Matrix]:
    """The members' mean profile, and their weights for `nearness`."""
    parts, gram = spans(cohort.size, ROWS_AT_ONCE), None
    if isinstance(cohort, VectorCohort):
        profiles = cohort.member_models
        blocks = (cohort.member_tests[part].astype(np.float64) for part in parts)
        gram = sum(block.T @ block for block in blocks)
    else:
        profiles = cohort.of_member_models(slice(None))
    # Distances do not depend on the origin, and one among the members keeps float32 accurate.
    centre = profiles.mean(axis=0, dtype=np.float64).astype(profiles.dtype)
    weights = np.empty((cohort.size, len(centre) + 1), profiles.dtype)
    for part in parts:
        offsets = profiles[part].astype(np.float64) - centre
        weights[part, :-1] = linear = offsets if gram is None else offsets @ gram
        weights[part, -1] = -np.vecdot(linear, offsets) / 2
    return centre, weights


def near_models(raw: RawScores, nearness: Callable[[Matrix], Matrix]) -> CohortRows:
    """How near each member is to each decision's model."""
    cohort = cohort_of(raw)
    profiles = cohort.model_features if isinstance(cohort, VectorCohort) else cohort.of_models
    return CohortRows.of(lambda rows: nearness(profiles(rows)), cohort.size, raw.decisions.model)


def nearness(profiles: Matrix, centre: Vector, weights: Matrix) -> Matrix:
    """(profiles, members), higher for the nearer."""
    offsets = np.ones((len(profiles), len(centre) + 1), weights.dtype)
    np.subtract(profiles, centre, out=offsets[:, :-1])
    return offsets @ weights.T
