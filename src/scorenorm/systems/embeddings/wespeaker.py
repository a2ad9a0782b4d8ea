"""The four quality measures that WeSpeaker's calibration step reads after each score."""

from collections.abc import Sequence

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.backends.embedded import VectorCohort
from scorenorm.errors import ScorenormError
from scorenorm.formats.text import is_pipe
from scorenorm.formats.vector_files import sources
from scorenorm.norms.moments import top_moments
from scorenorm.protocols.trials import Side
from scorenorm.systems.embeddings.direct import DirectScores, DirectSettings
from scorenorm.systems.embeddings.groups import VectorSet

ROWS_AT_ONCE = 1024


def quality_measures(
    settings: DirectSettings, scored: DirectScores, size: int | None
) -> list[Vector]:
    """The models' and the tests' vector lengths, then their means of `size` top cohort scores."""
    cohort = scored.raw.cohort
    if (
        not isinstance(cohort, VectorCohort)
        or not scored.labelled
        or scored.raw.watchlist is not None
    ):
        raise ScorenormError(
            "--format wespeaker needs a --cohort and labelled --trials, without --open-set."
        )
    if any(is_pipe(path) for path, _ in sources(settings.vectors)):
        raise ScorenormError("--format wespeaker reads --vectors twice. Give a file, not a pipe.")
    file = VectorSet.read(settings.vectors, settings.vector_ids)
    lengths = _lengths(file, getattr(cohort.backend, "mean", None), scored.sides)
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
