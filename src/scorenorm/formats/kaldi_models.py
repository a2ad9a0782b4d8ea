"""Reads Kaldi's matrices and PLDA models, binary or text."""

import math
import re
from pathlib import Path

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.errors import ScorenormError
from scorenorm.formats.text import reporting_read_errors

MOST_BYTES = 2**27  # a PLDA of 4,000 dimensions
_BINARY = {
    1: re.compile(rb"([FD])V \x04(.{4})", re.DOTALL),
    2: re.compile(rb"([FD])M \x04(.{4})\x04(.{4})", re.DOTALL),
}
_TEXT = re.compile(rb"\s*\[([^\[\]]*)\]")


def read_matrix(path: Path) -> Matrix:
    """One matrix without an id, such as `transform.mat`."""
    reader = _Reader(path, "matrix")
    matrix = reader.array(2)
    reader.expect(rb"\s*\Z", "the end of the file")
    return matrix


def read_plda(path: Path) -> tuple[Vector, Matrix, Vector]:
    """The mean, the transform and the between-speaker variances."""
    reader = _Reader(path, "PLDA model")
    reader.expect(rb"\s*<Plda>\s", "<Plda>")
    mean, transform, psi = reader.array(1), reader.array(2), reader.array(1)
    reader.expect(rb"\s*</Plda>\s*\Z", "</Plda> and the end of the file")
    if transform.shape != (len(mean), len(mean)) or len(psi) != len(mean) or psi.min() < 0:
        raise ScorenormError(
            f"{path}: its parts differ in size, or a variance is negative. Train it again."
        )
    return mean, transform, psi


class _Reader:
    def __init__(self, path: Path, kind: str) -> None:
        self._path, self._kind = path, kind
        with reporting_read_errors(path), path.open("rb") as file:
            self._data = file.read(MOST_BYTES + 1).removeprefix(b"\xef\xbb\xbf")
            if file.tell() > MOST_BYTES:
                raise ScorenormError(
                    f"{path}: it is over {MOST_BYTES >> 20} MB, too large for a {kind}. "
                    "Check that it is the right file."
                )
        self._binary = self._data.startswith(b"\0B")
        self._position = 2 * self._binary

    def expect(self, pattern: bytes | re.Pattern[bytes], what: str) -> re.Match[bytes]:
        if not (found := re.compile(pattern).match(self._data, self._position)):
            raise self._damage(f"expected {what}")
        self._position = found.end()
        return found

    def array(self, rank: int) -> Matrix:
        what = "a vector" if rank == 1 else "an uncompressed matrix"
        values = self._from_binary(rank, what) if self._binary else self._from_text(rank, what)
        if not values.size or not (np.abs(values) <= np.finfo(np.float32).max).all():
            raise self._damage(f"{what} is empty, or holds NaN or infinite values")
        return values

    def _from_binary(self, rank: int, what: str) -> Matrix:
        kind, *sizes = self.expect(_BINARY[rank], what).groups()
        dtype = np.dtype("<f4" if kind == b"F" else "<f8")
        shape = [int.from_bytes(size, "little") for size in sizes]
        start, length = self._position, math.prod(shape) * dtype.itemsize
        if start + length > len(self._data):
            raise self._damage("the file is cut off")
        self._position += length
        values = np.frombuffer(self._data, dtype, math.prod(shape), start)
        with np.errstate(invalid="ignore"):
            return values.reshape(shape).astype(np.float64)

    def _from_text(self, rank: int, what: str) -> Matrix:
        text = self.expect(_TEXT, f"{what}, as `[ 0.1 0.2 ]`")[1]
        rows = [line.split() for line in text.splitlines() if line.strip()]
        try:
            return np.array(text.split() if rank == 1 else rows, np.float64)
        except ValueError:
            raise self._damage("a value is not a number, or the rows differ in length") from None

    def _damage(self, problem: str) -> ScorenormError:
        return ScorenormError(
            f"{self._path}, byte {self._position:,}: {problem}. Give a whole {self._kind}, as "
            "Kaldi writes it."
        )
