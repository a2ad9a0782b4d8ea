"""Reads vectors one at a time, in constant memory. The caller checks each one."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from scorenorm.errors import ScorenormError
from scorenorm.formats.ark import ark_entries, scp_entries
from scorenorm.formats.numpy_files import as_ids, read_array, reporting_damage
from scorenorm.formats.text import read_lines
from scorenorm.formats.vector_files import find_id_list, sources
from scorenorm.formats.vectors import read_vectors

Entries = Iterator[tuple[str, NDArray[Any] | ScorenormError]]
_BYTES_AT_ONCE = 2**20


def stream_vectors(paths: str | Path, *, ids: str | None = None, need_ids: bool = True) -> Entries:
    """As `read_vectors`, but a vector may hold NaN, or differ in length from the others.

    An ark, an scp, and a matrix in an .npy or .npz are never held whole.
    """
    found = sources(paths)
    for path, kind in found if ids is None or len(found) == 1 else []:
        listed = Path(ids) if ids else find_id_list(path)
        if kind in ("ark", "scp") and not ids:
            yield from ark_entries(path) if kind == "ark" else scp_entries(path)
        elif kind == "npy" and path.is_file() and listed and listed.suffix != ".npy":
            yield from _from_npy(path, listed)
        elif kind == "npz" and path.is_file() and not ids:
            yield from _from_npz(path, need_ids)
        else:
            yield from _whole(path, ids, need_ids)
    if ids is not None and len(found) > 1:
        yield from _whole(paths, ids, need_ids)


def _whole(path: str | Path, ids: str | Path | None, need_ids: bool) -> Entries:
    return zip(*read_vectors(path, ids=ids, need_ids=need_ids, need_finite=False), strict=True)


def _from_npy(path: Path, id_list: Path) -> Entries:
    def names() -> Iterator[str]:
        return (line.split()[0] for line in read_lines(id_list) if line.strip())

    with reporting_damage(path), path.open("rb") as file:
        shape, dtype = _header(file)
        if len(shape) == 2 and dtype.kind == "f" and shape[0] == sum(1 for _ in names()):
            rows = (row for block in _blocks(file, shape, dtype) for row in block)
            yield from zip(names(), rows, strict=True)
        else:
            yield from _whole(path, id_list, True)


def _from_npz(path: Path, need_ids: bool) -> Entries:
    with reporting_damage(path), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        files = [archive.open(member) for member in members[:3]]
        arrays = sorted(((*_header(file), file) for file in files), key=lambda each: len(each[0]))
        kinds = [(len(shape), dtype.kind) for shape, dtype, _ in arrays]
        if kinds == [(1, "U"), (2, "f")] and arrays[0][0][0] == arrays[1][0][0]:
            ids, matrix = (_blocks(file, shape, dtype) for shape, dtype, file in arrays)
            names = (name for block in ids for name in as_ids(block, path))
            yield from zip(names, (row for block in matrix for row in block), strict=True)
        elif set(kinds) == {(1, "f")}:
            for member in members:
                with archive.open(member) as file:
                    yield member.filename.removesuffix(".npy"), read_array(file, path)
        else:
            yield from _whole(path, None, need_ids)


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """An array's shape and type. The shape is empty if its rows cannot be read in turn."""
    try:
        np.lib.format.read_magic(file)
        shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
    except ValueError:
        return (), np.dtype(bool)
    return shape if all(shape) and dtype.itemsize and not by_column else (), dtype


def _blocks(
    file: IO[bytes], shape: tuple[int, ...], dtype: np.dtype[Any]
) -> Iterator[NDArray[Any]]:
    width = dtype.itemsize * int(np.prod(shape[1:]))
    step = max(1, _BYTES_AT_ONCE // width)
    for start in range(0, shape[0], step):
        size = width * min(step, shape[0] - start)
        if len(content := file.read(size)) < size:
            raise EOFError
        yield np.frombuffer(content, dtype).reshape(-1, *shape[1:])
