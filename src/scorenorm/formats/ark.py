"""Reads Kaldi archives of vectors, binary or text, directly or through an scp."""

import itertools
import mmap
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.errors import ScorenormError, warn
from scorenorm.formats.numpy_files import read_npy_files
from scorenorm.formats.stack import VectorStack
from scorenorm.formats.text import read_lines, reporting_read_errors
from scorenorm.formats.vector_files import find_ark, read_scp, scp_fields

_KEY = re.compile(rb"(?:\xef\xbb\xbf)?\s*([^\s\0]{1,4096})[ \t]")
_BINARY = re.compile(rb"\0B([FD])(?:V |M \x04(.{4}))\x04(.{4})", re.DOTALL)
_TEXT = re.compile(rb"\s*\[([^\[\]]{0,10000000}+)\]")
_END = re.compile(rb"\s*\Z")
_ROWS_AT_ONCE = 256  # small enough for the temporary copy to stay in the CPU cache


class _Batch(NamedTuple):
    """Vectors of the same type and dimension, and the byte offset of each."""

    data: mmap.mmap | bytes
    starts: Indices
    dtype: np.dtype[np.floating]
    crops: int  # rows per entry, which are averaged
    dimension: int

    @property
    def width(self) -> int:
        return self.crops * self.dimension * self.dtype.itemsize

    def first(self, *, release: bool) -> Vector:
        """A copy of its first vector. `release` hands the pages read so far back to the system."""
        start = int(self.starts[0])
        values = np.frombuffer(self.data[start : start + self.width], self.dtype)
        if release and isinstance(self.data, mmap.mmap):
            self.data.madvise(mmap.MADV_DONTNEED)
        if self.crops == 1:
            return values
        with np.errstate(over="ignore", invalid="ignore"):  # the caller names what is not finite
            return values.reshape(self.crops, -1).mean(axis=0)

    def copy_to(self, values: Matrix, rows: Indices) -> None:
        windows = _windows(self.data, self.width)
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(first, first + _ROWS_AT_ONCE)
            found = windows[self.starts[part]].view(self.dtype)
            if self.crops > 1:
                found = found.reshape(-1, self.crops, self.dimension).mean(axis=1)
            values[rows[part]] = found


def read_ark(path: Path) -> tuple[list[str], Matrix]:
    data = _memory_map(path)
    ids: list[str] = []
    batches = []
    position = 0
    while not _END.match(data, position):
        key = _key_at(data, position, path, ids[-1] if ids else None)
        keys = [key[1]]
        batch, position = _read_entry(
            data, key.end(), f"{path}, {key[1].decode(errors='replace')!r}"
        )
        if batch.data is data:
            # For speed, one regular expression matches all following entries with this header.
            header = b" " + data[key.end() : batch.starts[0]]
            entry = rb"([^\s\0]{1,4096})%s.{%d}|.+" % (re.escape(header), batch.width)
            keys += filter(None, re.compile(entry, re.DOTALL).findall(data, position))
            steps = np.fromiter(map(len, keys), np.int64) + len(header) + batch.width
            batch = batch._replace(starts=batch.starts[0] + steps.cumsum() - steps[0])
            position = int(batch.starts[-1]) + batch.width
        batches.append((batch, np.arange(len(ids), len(ids) + len(keys))))
        with reporting_read_errors(path):
            ids += map(bytes.decode, keys)
    return ids, _stack(batches, ids, path)


def ark_entries(path: Path) -> Iterator[tuple[str, Vector]]:
    """Each id with its vector, in level memory."""
    data, position, name = _memory_map(path), 0, None
    for count in itertools.count():
        if _END.match(data, position):
            return
        key = _key_at(data, position, path, name)
        with reporting_read_errors(path):
            name = key[1].decode()
        batch, position = _read_entry(data, key.end(), f"{path}, {name!r}")
        yield name, batch.first(release=count % _ROWS_AT_ONCE == 0)


def scp_entries(path: Path) -> Iterator[tuple[str, Vector | ScorenormError]]:
    """As `ark_entries`, through an scp. An entry that cannot be read gives its error."""

    @lru_cache(maxsize=8)
    def opened(written: str) -> tuple[Path, mmap.mmap | bytes]:
        return (ark := find_ark(written, path)), _memory_map(ark)

    lines = ((number, line.strip()) for number, line in enumerate(read_lines(path), 1))
    for count, (number, line) in enumerate(each for each in lines if each[1]):
        name, written, offset = scp_fields(line, f"{path}, line {number}")
        try:
            if written.endswith(".npy"):
                yield name, read_npy_files([name], [find_ark(written, path)], path)[0]
                continue
            ark, data = opened(written)
            batch, _ = _read_entry(data, int(offset), f"{path}: {ark}, {name!r}")
        except ScorenormError as error:
            yield name, error
            continue
        if count & (count - 1) == 0:  # ever more rarely, since a failed check searches the ark
            _check_keys(data, {name: int(offset)}, path, written, ark)
        yield name, batch.first(release=count % _ROWS_AT_ONCE == 0)


def _key_at(
    data: mmap.mmap | bytes, position: int, path: Path, last: str | None
) -> re.Match[bytes]:
    if not (key := _KEY.match(data, position)):
        after = f"after {last!r}, the file is cut off or damaged" if last else "not an ark"
        raise ScorenormError(f"{path}: {after}. Give a whole .ark, .scp, .npz or .npy file.")
    return key


def read_through_scp(path: Path) -> tuple[list[str], Matrix]:
    ids, arks, offset_list = read_scp(path)
    if arks and all(ark.endswith(".npy") for ark in arks):
        return ids, read_npy_files(ids, [find_ark(file, path) for file in arks], path)
    offsets = np.array(offset_list, np.int64)
    rows_of: dict[str, list[int]] = {}
    for row, ark in enumerate(arks):
        rows_of.setdefault(ark, []).append(row)

    def batches() -> Iterator[tuple[_Batch, Indices]]:
        for written, row_list in rows_of.items():
            ark = find_ark(written, path)
            data, rows = _memory_map(ark), np.array(row_list)
            sample = row_list[:: len(rows) // 100 + 1]
            _check_keys(data, {ids[row]: offset_list[row] for row in sample}, path, written, ark)
            first, _ = _read_entry(data, offset_list[rows[0]], f"{path}: {ark}, {ids[rows[0]]!r}")
            if first.data is data:
                header = np.frombuffer(data[offsets[rows[0]] : first.starts[0]], np.uint8)
                same = offsets[rows] + len(header) + first.width <= len(data)
                same[same] = (_windows(data, len(header))[offsets[rows[same]]] == header).all(1)
                yield first._replace(starts=offsets[rows[same]] + len(header)), rows[same]
                rows = rows[~same]
            for row in rows.tolist():
                batch, _ = _read_entry(data, offset_list[row], f"{path}: {ark}, {ids[row]!r}")
                yield batch, np.array([row])

    return ids, _stack(batches(), ids, path)


def _check_keys(
    data: mmap.mmap | bytes, offsets: dict[str, int], scp: Path, written: str, ark: Path
) -> None:
    """Detect a stale scp: a rewritten ark holds other vectors at the same offsets."""
    for name, end in offsets.items():
        key = f"{name} ".encode()
        if end and data[max(end - len(key), 0) : end] != key:
            problem = f"{scp}: {ark} does not hold {name!r} where the scp says."
            if data.find(key) >= 0:
                raise ScorenormError(
                    f"{problem} It has it elsewhere, so the scp is stale. Give the ark itself."
                )
            if ark != Path(written):
                raise ScorenormError(
                    f"{problem} Correct the path {written} in the scp, or give the ark itself."
                )
            warn(f"{problem} Unless you renamed the ids, the scp is stale: give the ark itself.")
            return


def read_single_vector(path: Path) -> Matrix:
    """Read a vector without an id, such as `mean.vec`, or else an ark. Returns one row each."""
    data = _memory_map(path)
    if not (_BINARY.match(data) or _TEXT.match(data)):
        return read_ark(path)[1]
    batch, end = _read_entry(data, 0, str(path))
    if not _END.match(data, end):
        raise ScorenormError(f"{path}: more follows its first vector. Give the mean alone.")
    if batch.crops > 1:
        raise ScorenormError(f"{path}: it holds a matrix. Give the mean alone.")
    return _stack([(batch, np.array([0]))], [""], path)


def _memory_map(path: Path) -> mmap.mmap | bytes:
    with reporting_read_errors(path), path.open("rb") as file:
        if not path.stat().st_size:  # empty, or a named pipe
            return file.read()
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _windows(data: mmap.mmap | bytes, width: int) -> np.typing.NDArray[np.uint8]:
    """Row i is the `width` bytes from byte i on."""
    return np.ndarray((len(data) - width + 1, width), np.uint8, data, strides=(1, 1))


def _read_entry(data: mmap.mmap | bytes, position: int, place: str) -> tuple[_Batch, int]:
    """The vector at `position`, and where it ends."""
    if found := _BINARY.match(data, position):
        rows = int.from_bytes(found[2] or b"\1", "little")
        dtype = np.dtype("<f4" if found[1] == b"F" else "<f8")
        batch = _Batch(
            data, np.array([found.end()]), dtype, rows, int.from_bytes(found[3], "little")
        )
        end = found.end() + batch.width
    elif found := _TEXT.match(data, position):
        lines, end = [line.split() for line in found[1].strip().split(b"\n")], found.end()
        try:
            with np.errstate(over="ignore"):
                values = np.array(lines, np.float32)
        except ValueError as error:
            raise ScorenormError(
                f"{place}: {str(error)[:100]}. Write the vectors again."
            ) from error
        batch = _Batch(values.tobytes(), np.array([0]), values.dtype, *values.shape)
    else:
        raise ScorenormError(
            f"{place}: expected a Kaldi vector, binary or as `[ 0.1 0.2 ]`, at byte {position:,}. "
            "The file is cut off or holds something else; compressed and pickled entries are "
            "never loaded. Write plain vectors, as Kaldi's copy-vector does."
        )
    if not batch.width:
        raise ScorenormError(f"{place}: this entry is empty. Give one vector per id.")
    if end > len(data):
        raise ScorenormError(f"{place}: the file is cut off in this vector. Write it again.")
    return batch, end


def _stack(batches: Iterable[tuple[_Batch, Indices]], ids: list[str], path: Path) -> Matrix:
    stack = VectorStack(ids, path)
    for batch, rows in batches:
        stack.expect(rows[0], batch.crops, batch.dimension)
        batch.copy_to(stack.values, rows)
    return stack.values
