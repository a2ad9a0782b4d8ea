"""Reads Kaldi archives of vectors, binary or text, directly or through an scp."""

import mmap
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.errors import ScorenormError, warn
from scorenorm.formats.kaldi_models import Data, array_at, memory_map, starts_with_array
from scorenorm.formats.numpy_files import read_npy_files
from scorenorm.formats.stack import VectorStack
from scorenorm.formats.text import read_lines, reporting_read_errors
from scorenorm.formats.vector_files import find_ark, read_scp, scp_fields

_KEY = re.compile(rb"(?:\xef\xbb\xbf)?\s*([^\s\0]{1,4096})[ \t]")
_END = re.compile(rb"\s*\Z")
_ROWS_AT_ONCE = 256  # small enough for the temporary copy to stay in the CPU cache
_BYTES_AT_ONCE = 1 << 22


class _Batch(NamedTuple):
    """Entries of the same type and shape as `first`, and the byte offset of each one's values."""

    data: Data | memoryview
    starts: Indices
    first: Matrix  # its rows are crops, which are averaged

    def vectors(self, part: slice = slice(None)) -> Matrix:
        found = _windows(self.data, self.first.nbytes)[self.starts[part]].view(self.first.dtype)
        with np.errstate(over="ignore", invalid="ignore"):  # the caller names what is not finite
            if len(self.first) > 1:
                found = found.reshape(-1, *self.first.shape).mean(axis=1)
            return found.astype(np.float32, copy=False)

    def release(self) -> None:
        """Hand the pages read so far back to the system."""
        if isinstance(self.data, mmap.mmap):
            self.data.madvise(mmap.MADV_DONTNEED)


def _ark_batches(path: Path) -> Iterator[tuple[list[str], _Batch]]:
    data, position, ids = memory_map(path), 0, list[str]()
    while not _END.match(data, position):
        if not (key := _KEY.match(data, position)):
            after = f"after {ids[-1]!r}, the file is cut off or damaged" if ids else "not an ark"
            raise ScorenormError(f"{path}: {after}. Give a whole .ark, .scp, .npz or .npy file.")
        keys, place = [key[1]], f"{path}, {key[1].decode(errors='replace')!r}"
        batch, position = _read_entry(data, key.end(), place)
        if batch.data is data:
            # For speed, one regular expression matches the following entries with this header.
            header, width = b" " + data[key.end() : batch.starts[0]], batch.first.nbytes
            entry = re.compile(rb"([^\s\0]{1,4096})%s.{%d}|.+" % (re.escape(header), width), re.S)
            keys += filter(None, entry.findall(data, position, position + _BYTES_AT_ONCE))
            steps = np.fromiter(map(len, keys), np.int64) + len(header) + width
            batch = batch._replace(starts=batch.starts[0] + steps.cumsum() - steps[0])
            position = int(batch.starts[-1]) + width
        with reporting_read_errors(path):
            ids = list(map(bytes.decode, keys))
        yield ids, batch


def read_ark(path: Path) -> tuple[list[str], Matrix]:
    ids, batches = list[str](), []
    for names, batch in _ark_batches(path):
        batches.append((batch, np.arange(len(ids), len(ids) + len(names))))
        ids += names
    return ids, _stack(batches, ids, path)


def ark_entries(path: Path) -> Iterator[tuple[str, Vector]]:
    """Each id with its vector, in constant memory."""
    for names, batch in _ark_batches(path):
        yield from zip(names, batch.vectors(), strict=True)
        batch.release()


def scp_entries(path: Path) -> Iterator[tuple[str, Vector | ScorenormError]]:
    """As `ark_entries`, through an scp. An entry that cannot be read gives its error."""

    @lru_cache(maxsize=8)
    def opened(written: str) -> tuple[Path, Data]:
        return (ark := find_ark(written, path)), memory_map(ark)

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
        yield name, batch.vectors()[0]
        if count % _ROWS_AT_ONCE == 0:
            batch.release()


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
            data, rows = memory_map(ark), np.array(row_list)
            sample = row_list[:: len(rows) // 100 + 1]
            _check_keys(data, {ids[row]: offset_list[row] for row in sample}, path, written, ark)
            batch, _ = _read_entry(data, offset_list[rows[0]], f"{path}: {ark}, {ids[rows[0]]!r}")
            if batch.data is data:
                header = np.frombuffer(data[offsets[rows[0]] : batch.starts[0]], np.uint8)
                same = offsets[rows] + len(header) + batch.first.nbytes <= len(data)
                same[same] = (_windows(data, len(header))[offsets[rows[same]]] == header).all(1)
                yield batch._replace(starts=offsets[rows[same]] + len(header)), rows[same]
                rows = rows[~same]
            for row in rows.tolist():
                batch, _ = _read_entry(data, offset_list[row], f"{path}: {ark}, {ids[row]!r}")
                yield batch, np.array([row])

    return ids, _stack(batches(), ids, path)


def _check_keys(data: Data, offsets: dict[str, int], scp: Path, written: str, ark: Path) -> None:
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
    data = memory_map(path)
    if not starts_with_array(data):
        return read_ark(path)[1]
    batch, end = _read_entry(data, 0, str(path))
    if not _END.match(data, end):
        raise ScorenormError(f"{path}: more follows its first vector. Give the mean alone.")
    if len(batch.first) > 1:
        raise ScorenormError(f"{path}: it holds a matrix. Give the mean alone.")
    return _stack([(batch, np.array([0]))], [""], path)


def _windows(data: Data | memoryview, width: int) -> np.typing.NDArray[np.uint8]:
    """Row i is the `width` bytes from byte i on."""
    return np.ndarray((len(data) - width + 1, width), np.uint8, data, strides=(1, 1))


def _read_entry(data: Data, position: int, place: str) -> tuple[_Batch, int]:
    """The vector at `position`, and where it ends."""
    values, end, binary = array_at(data, position, place)
    if binary:
        return _Batch(data, np.array([end - values.nbytes]), values), end
    with np.errstate(over="ignore"):
        values = values.astype(np.float32)
    return _Batch(values.data.cast("B"), np.array([0]), values), end


def _stack(batches: Iterable[tuple[_Batch, Indices]], ids: list[str], path: Path) -> Matrix:
    stack = VectorStack(ids, path)
    for batch, rows in batches:
        stack.expect(rows[0], *batch.first.shape)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            stack.values[rows[part]] = batch.vectors(part)
    return stack.values
