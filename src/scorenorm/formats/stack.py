"""Collects one vector per id into a matrix."""

from pathlib import Path

import numpy as np

from scorenorm.arrays import Matrix
from scorenorm.errors import ScorenormError, warn

MAX_CROPS = 50  # more rows than this are taken for frames


class VectorStack:
    def __init__(self, ids: list[str], path: Path) -> None:
        self.ids, self.path = ids, path
        self.values = np.empty((0, 0), np.float32)
        self._warned = False

    def expect(self, row: int, crops: int, dimension: int) -> None:
        """Check an entry's shape before it is stored. The first entry sets the dimension."""
        if not len(self.values):
            self.values = np.empty((len(self.ids), dimension), np.float32)
        name = self.ids[row]
        if crops > MAX_CROPS:
            raise ScorenormError(
                f"{self.path}: {name!r} is a matrix of {crops:,} rows, which may be frames or many "
                f"utterances. Give one vector per id, or up to {MAX_CROPS} crops of one utterance."
            )
        if dimension != self.values.shape[1]:
            raise ScorenormError(
                f"{self.path}: {name!r} has {dimension} dimensions, but {self.ids[0]!r} has "
                f"{self.values.shape[1]}. Extract all vectors with one model."
            )
        if crops > 1 and not self._warned:
            self._warned = True
            warn(
                f"{self.path}: {name!r} has {crops} vectors. Such rows are taken as crops of one "
                "utterance and averaged. A toolkit that scores each crop gives other scores."
            )

    def put(self, row: int, crops: Matrix) -> None:
        self.expect(row, *crops.shape)
        self.values[row] = crops.mean(axis=0) if len(crops) > 1 else crops[0]
