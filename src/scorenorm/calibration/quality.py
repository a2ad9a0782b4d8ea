"""Quality measures: what is known of a model or a test, apart from the trial's score."""

from collections.abc import Sequence

import numpy as np

from scorenorm.arrays import Matrix
from scorenorm.norms.blocks import Side
from scorenorm.norms.moments import top_moments
from scorenorm.scores import RawScores


def cohort_means(raw: RawScores, sizes: Sequence[int]) -> list[Matrix]:
    """The mean of the K highest cohort scores, as (sizes, models) and (sizes, tests).

    `sizes` must rise. A model or test that no decision uses gets NaN.
    """
    cohort, means = raw.cohort, []
    assert cohort is not None
    for scores, count, used in (
        (cohort.of_models, cohort.model_count, raw.decisions.model),
        (cohort.of_tests, cohort.test_count, raw.decisions.test),
    ):
        side = Side.of(scores, cohort.size, used)
        means.append(np.full((len(sizes), count), np.nan))
        means[-1][:, side.rows] = side.reduce(lambda block: top_moments(block, sizes)[0])
    return means
