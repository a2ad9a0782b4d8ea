"""Reads Kaldi's vectors, matrices and PLDA models, binary or text."""

import math
import mmap
import re
from pathlib import Path

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.errors import ScorenormError
from scorenorm.formats.text import reporting_read_errors

Data = mmap.mmap | bytes
_ARRAY = re.compile(
    rb"(?:\0B)?([FD])(?:V |M \x04(.{4}))\x04(.{4})"
    rb"|(?:\xef\xbb\xbf)?\s*\[([^\[\]]{0,99999999}+)\]",
    re.DOTALL,
)


def memory_map(path: Path) -> Data:
    with reporting_read_errors(path), path.open("rb") as file:
        if not path.stat().st_size:  # empty, or a named pipe
            return file.read()
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def starts_with_array(data: Data) -> bool:
    return bool(_ARRAY.match(data))


def array_at(data: Data, position: int, place: str) -> tuple[Matrix, int, bool]:
    """The matrix at `position`, where it ends, and whether it is binary. A vector is one row."""
    if not (found := _ARRAY.match(data, position)):
        raise ScorenormError(
            f"{place}, byte {position:,}: expected a Kaldi vector or matrix, binary or as `[ 0.1 "
            "0.2 ]`. The file is cut off or holds something else; compressed and pickled entries "
            "are never loaded. Write plain arrays, as Kaldi's copy-vector does."
        )
    kind, rows, columns, text = found.groups()
    end = found.end()
    if kind:
        dtype = np.dtype("<f4" if kind == b"F" else "<f8")
        shape = [int.from_bytes(size, "little") for size in (rows or b"\1", columns)]
        if (end := end + math.prod(shape) * dtype.itemsize) > len(data):
            raise ScorenormError(f"{place}: the file is cut off in an array. Write it again.")
        values = np.frombuffer(data, dtype, math.prod(shape), found.end()).reshape(shape)
    else:
        try:
            values = np.array([line.split() for line in text.splitlines() if line.strip()], float)
        except ValueError:
            raise ScorenormError(
                f"{place}: a value is not a number, or the rows differ in length. Write it again."
            ) from None
    if not values.size:
        raise ScorenormError(f"{place}: an array is empty. Write it again.")
    return values, end, bool(kind)


def read_matrix(path: Path) -> Matrix:
    """One matrix without an id, such as `transform.mat`."""
    return _arrays(path, 1, "")[0]


def read_plda(path: Path) -> tuple[Vector, Matrix, Vector]:
    """The mean, the transform and the between-speaker variances."""
    mean, transform, psi = _arrays(path, 3, "Plda")
    if transform.shape != (mean.size, mean.size) or psi.size != mean.size or psi.min() < 0:
        raise ScorenormError(
            f"{path}: its parts differ in size, or a variance is negative. Train it again."
        )
    return mean.ravel(), transform, psi.ravel()


def _arrays(path: Path, count: int, tag: str) -> list[Matrix]:
    """The file's arrays, between <tag> and </tag> if there is one."""
    data, arrays = memory_map(path), []
    opening, closing = (f"<{tag}> ", f"</{tag}>") if tag else ("", "")
    if not (
        start := re.match(rb"(\xef\xbb\xbf|\0B)?\s*" + opening.encode().replace(b" ", rb"\s"), data)
    ):
        raise ScorenormError(f"{path}: expected {opening}at its start. Give Kaldi's own file.")
    position = start.end()
    for _ in range(count):
        values, position, _ = array_at(data, position, str(path))
        with np.errstate(invalid="ignore"):
            arrays.append(values.astype(float))
        if not (np.abs(arrays[-1]) <= np.finfo(np.float32).max).all():
            raise ScorenormError(f"{path}: it holds NaN or infinite values. Train it again.")
    if not re.compile(rb"\s*%s\s*\Z" % closing.encode()).match(data, position):
        raise ScorenormError(
            f"{path}, byte {position:,}: expected {closing or 'nothing more'}. Write it again."
        )
    return arrays
