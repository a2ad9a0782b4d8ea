"""From a file's vectors to one transformed vector for each model, test or cohort member."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.backends.base import Backend
from scorenorm.backends.condition_axes import project
from scorenorm.backends.scatter import ROWS_AT_ONCE
from scorenorm.errors import ScorenormError, a_few
from scorenorm.formats.ids import locate
from scorenorm.formats.vectors import read_vectors
from scorenorm.protocols.trials import Side
from scorenorm.seeds import derive_seed


@dataclass(frozen=True)
class Groups:
    """Models, tests or cohort members, each made of one or more of a file's vectors."""

    ids: list[str]
    rows: Indices  # in the file, one group after another
    counts: Indices

    @property
    def starts(self) -> Indices:
        return np.cumsum(self.counts) - self.counts

    @property
    def owners(self) -> Indices:
        """The group of each of `rows`."""
        return np.repeat(np.arange(len(self.ids)), self.counts)

    def joined(self, ids: list[str], parts: Sequence[Sequence[int]]) -> "Groups":
        """New groups, each made of some of these."""
        order, sizes = np.array([*chain.from_iterable(parts)]), np.array([*map(len, parts)])
        counts = self.counts[order]
        offsets = np.repeat(self.starts[order] - (counts.cumsum() - counts), counts)
        rows = self.rows[np.arange(len(offsets)) + offsets]
        return Groups(ids, rows, np.add.reduceat(counts, sizes.cumsum() - sizes))


@dataclass(frozen=True, eq=False)
class VectorSet:
    """Vectors by id, from a file or an extractor."""

    name: str  # for messages
    ids: list[str]
    values: Matrix  # float32 (ids, dimensions), contiguous; scoring may overwrite them

    @classmethod
    def read(cls, path: str, ids: str | None = None, *, need_ids: bool = True) -> Self:
        return cls(path, *read_vectors(path, ids=ids, need_ids=need_ids))

    def only(self, ids: list[str]) -> Self:
        rows = locate(ids, self.ids, what="vector", path=self.name, any_extension=True)
        return replace(self, ids=ids, values=self.values[rows])

    def groups(self, *sides: Side) -> list[Groups]:
        wanted: list[str] = []
        counts = []
        for side in sides:
            if side.utterances:
                lists = [side.utterances.get(name, [name]) for name in side.ids]
                wanted += chain.from_iterable(lists)
                counts.append(np.array(list(map(len, lists))))
            else:
                wanted += side.ids
                counts.append(np.ones(len(side), dtype=np.intp))
        rows = locate(wanted, self.ids, what="vector", path=self.name, any_extension=True)
        parts = np.split(rows, np.cumsum([count.sum() for count in counts[:-1]], dtype=int))
        return list(map(Groups, (side.ids for side in sides), parts, counts))

    def each(self) -> Groups:
        return Groups(self.ids, np.arange(len(self.ids)), np.ones(len(self.ids), dtype=np.intp))

    @cached_property
    def fingerprints(self) -> Indices:
        """A number for each vector, equal for equal vectors."""
        weights = np.array([derive_seed(axis) | 1 for axis in range(self.values.shape[1])])
        return np.einsum("ij,j->i", self.values.view(np.int32), weights)

    def lengths(self, *sides: Groups) -> list[Vector]:
        """The mean length of each group's vectors."""
        each = np.sqrt(np.vecdot(self.values, self.values), dtype=np.float64)
        return [np.add.reduceat(each[side.rows], side.starts) / side.counts for side in sides]

    def coordinates(self, axes: Matrix, groups: Groups) -> Matrix:
        """Of each group's mean vector on the condition axes, as (groups, directions)."""
        starts = groups.starts
        blocks = np.array_split(groups.rows[starts], 1 + len(starts) // ROWS_AT_ONCE)
        found = np.concatenate([project(axes, self.values[rows]) for rows in blocks])
        for group in np.flatnonzero(groups.counts > 1):
            own = groups.rows[starts[group] : starts[group] + groups.counts[group]]
            found[group] = project(axes, mean_vector(self.values[own])[None])[0]
        return found

    def require_dimension(self, dimension: int, other: str) -> None:
        if dimension != self.values.shape[1]:
            raise ScorenormError(
                f"{other}: {dimension} dimensions, but the vectors in {self.name} have "
                f"{self.values.shape[1]}. Extract both with the same model."
            )

    def require_nonzero(self, *used: Groups) -> None:
        zero = np.flatnonzero(np.vecdot(self.values, self.values) == 0)
        if len(zero := zero[np.isin(zero, np.concatenate([groups.rows for groups in used]))]):
            raise ScorenormError(
                f"{self.name}: the vector of {a_few([self.ids[row] for row in zero])} is zero, "
                "and so has no cosine. Extract it again, or remove it and any trials that use it."
            )


def mean_vector(vectors: Matrix) -> Vector:
    """What stands for a model or cohort member of several utterances."""
    return vectors.mean(axis=0, dtype=np.float64).astype(np.float32)


def transformed(
    file: VectorSet, sides: Sequence[Groups], backend: Backend, *, enrolled: bool = False
) -> tuple[Matrix, list[Indices]]:
    """The back end's transform of each group's mean vector, and each side's rows in the result.

    With `enrolled`, the first side holds models, and the back end is told how many utterances each
    has. Where the sides use every vector alone, the result may overwrite the file's values.
    """
    means: list[Vector] = []
    count, rows = len(file.ids), []
    for groups in sides:
        starts = groups.starts
        rows.append(groups.rows[starts])
        for group in np.flatnonzero(groups.counts > 1):
            rows[-1][group] = count + len(means)
            own = groups.rows[starts[group] : starts[group] + groups.counts[group]]
            means.append(mean_vector(file.values[own]))
    used = np.bincount(np.concatenate(rows), minlength=count) > 0
    vectors = file.values if used[:count].all() else file.values[used[:count]]
    vectors = np.vstack([vectors, *means]) if means else vectors
    rows = [(np.cumsum(used) - 1)[side] for side in rows]
    counts = np.ones(len(vectors), np.intp)
    if enrolled:
        counts[rows[0]] = sides[0].counts
    vectors = backend.transform(vectors, counts)
    for groups, side in zip(sides, rows, strict=True):
        if len(flat := np.flatnonzero(np.isnan(vectors[side, 0]))):
            raise ScorenormError(
                f"{file.name}: after averaging and subtracting the mean, the vector of "
                f"{a_few([groups.ids[row] for row in flat])} has length zero or overflows, and so "
                "has no cosine. Check these vectors, and that the mean is over many."
            )
    return vectors, rows
