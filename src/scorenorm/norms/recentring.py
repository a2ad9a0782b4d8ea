"""AD-norm, which centres each vector on the cohort members near it and scores again.

After Cumani and Sarni (2023), "From Adaptive Score Normalization to Adaptive Data Normalization
for Speaker Verification Systems", Interspeech.
"""

from collections.abc import Callable, Iterator

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.backends.embedded import VectorCohort, pair_scores
from scorenorm.norms.blocks import CohortRows, room
from scorenorm.norms.ranking import Ranker, spans
from scorenorm.scores import RawScores

SPARE = 1.5  # times the room for ranks, since no moments are held beside the moved vectors


def recentred_scores(
    raw: RawScores, nearness: Callable[[Matrix], Matrix], sizes: list[int]
) -> Iterator[Vector]:
    cohort = raw.cohort
    assert isinstance(cohort, VectorCohort), "the config check refuses other systems"
    backend, (vectors, rows) = cohort.backend, _vectors(raw, cohort)
    near = CohortRows.of(
        lambda rows: nearness(backend.model_features(vectors[rows])), cohort.size, rows
    )
    models, tests = np.split(near.at, 2)
    spare = int(SPARE * room(members=cohort.size, decisions=len(models)))
    for span in spans(len(sizes), spare // (len(near.rows) * vectors[0].nbytes)):
        moved = _moved(cohort, vectors, near, sizes[span])
        while moved:  # each is freed before the next batch is made
            yield pair_scores(backend, moved.pop(0), models, tests)


def _vectors(raw: RawScores, cohort: VectorCohort) -> tuple[Matrix, Indices]:
    """One matrix, and the rows in it of each decision's model and then of each one's test."""
    models, tests = cohort.model_rows[raw.decisions.model], cohort.test_rows[raw.decisions.test]
    if cohort.models is cohort.tests:
        return cohort.models, np.concatenate([models, tests])
    models, model_at = np.unique(models, return_inverse=True)
    tests, test_at = np.unique(tests, return_inverse=True)
    vectors = np.vstack([cohort.models[models], cohort.tests[tests]])
    return vectors, np.concatenate([model_at, len(models) + test_at])


def _moved(
    cohort: VectorCohort, vectors: Matrix, near: CohortRows, sizes: list[int]
) -> list[Matrix]:
    """The rows of `near` at each size, minus their members' mean and at unit length again."""
    backend, directions = cohort.backend, cohort.backend.directions(cohort.members)
    moved = [np.empty((len(near.rows), vectors.shape[1]), vectors.dtype) for _ in sizes]

    def move(result: Matrix, place: slice, means: Matrix) -> None:
        own = vectors[near.rows[place]]
        offsets = backend.directions(own) - means
        lengths = np.sqrt(np.vecdot(offsets, offsets))
        offsets /= np.where(lengths > 0, lengths, 1)[:, None]
        result[place] = backend.redirected(own, offsets)

    if sizes[-1] == cohort.size:  # which leaves nothing to choose
        sizes, mean = sizes[:-1], directions.mean(axis=0, dtype=np.float64).astype(vectors.dtype)
        for place in spans(len(near.rows), 1024):
            move(moved[-1], place, mean)
    if sizes:
        work = len(near.rows) * (cohort.size + sizes[-1] * directions.shape[1] // 4)
        ranker = Ranker.suited(sizes, work=work)
        means_of = ranker.averager(directions)
        for place, block in near.blocks():
            for result, means in zip(moved, means_of(ranker.ranks(block)), strict=False):
                move(result, place, means)
    return moved
