"""The four quality measures that WeSpeaker's calibration step reads after each score."""

from collections.abc import Sequence

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.backends.embedded import Embedded, VectorCohort
from scorenorm.errors import ScorenormError
from scorenorm.formats.text import is_pipe
from scorenorm.formats.vector_files import sources
from scorenorm.norms.moments import top_moments
from scorenorm.protocols.trials import Side, Trials
from scorenorm.systems.embeddings.groups import VectorSet

ROWS_AT_ONCE = 1024


def quality_measures(
    vectors: str, ids: str | None, trials: Trials, embedded: Embedded, size: int | None
) -> list[Vector]:
    """The models' and the tests' vector lengths, then their means of `size` top cohort scores."""
    if any(is_pipe(path) for path, _ in sources(vectors)):
        raise ScorenormError("--format wespeaker reads --vectors twice. Give a file, not a pipe.")
    cohort, mean = embedded.cohort, getattr(embedded.backend, "mean", None)
    assert cohort is not None
    lengths = _lengths(VectorSet.read(vectors, ids), mean, (trials.models, trials.tests))
    return [*lengths, *_top_means(cohort, size or cohort.size)]


def _lengths(file: VectorSet, mean: Vector | None, sides: Sequence[Side]) -> list[Vector]:
    lengths = []
    for groups in file.groups(*sides):
        vectors = file.values[groups.rows]
        if len(vectors) > len(groups.ids):
            vectors = np.add.reduceat(vectors, groups.starts) / groups.counts[:, None]
        if mean is not None:
            vectors -= mean
        lengths.append(np.sqrt(np.vecdot(vectors, vectors)))
    return lengths


def _top_means(cohort: VectorCohort, size: int) -> list[Vector]:
    starts = range(0, len(cohort.tests), ROWS_AT_ONCE)
    blocks = (cohort.of_vectors(slice(start, start + ROWS_AT_ONCE)) for start in starts)
    means = np.concatenate([top_moments(block, [size])[0].ravel() for block in blocks])
    return [means[cohort.model_rows], means[cohort.test_rows]]
