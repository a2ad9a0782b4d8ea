"""Reads vectors from numpy's files, without unpickling anything."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Matrix
from scorenorm.errors import ScorenormError, a_few
from scorenorm.formats.stack import VectorStack
from scorenorm.formats.text import reporting_read_errors
from scorenorm.formats.unsupported import PICKLED_ARRAY, refuse

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SyntaxError, TokenError)
_MAX_NAMED_ARRAYS = 8  # an .npz of more arrays has one per id
_ID_ARRAY = re.compile(r"^(ids?|keys?|names?)$|utt|seg|file|path", re.IGNORECASE)


def load_npy(path: Path) -> NDArray[Any]:
    with reporting_damage(path), path.open("rb") as file:
        return read_array(file, path)


def read_npy(path: Path) -> Matrix:
    return _rows(load_npy(path), path)


def read_npy_files(ids: list[str], files: list[Path], source: Path) -> Matrix:
    stack = VectorStack(ids, source)
    for row, file in enumerate(files):
        stack.put(row, _as_matrix(load_npy(file).squeeze(), str(file)))
    return stack.values


def read_npz(path: Path) -> tuple[list[str] | None, Matrix]:
    """Either one array per id, or one matrix, with or without an array of ids."""
    with reporting_damage(path), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        names = [member.filename.removesuffix(".npy") for member in members]
        if len(members) <= _MAX_NAMED_ARRAYS:
            arrays = [read_array(archive.open(member), path) for member in members]
            if found := _matrix_and_ids(dict(zip(names, arrays, strict=True)), path):
                return found
        stack = VectorStack(names, path)
        header, dtype, size = b"", stack.values.dtype, -1
        for row, (name, member) in enumerate(zip(names, members, strict=True)):
            content = archive.read(member)
            # Parsing an array's header is the slow part, so reuse it while it stays the same.
            if len(content) == size and content.startswith(header):
                stack.values[row] = np.frombuffer(content, dtype, offset=len(header))
                continue
            array = read_array(io.BytesIO(content), path)
            stack.put(row, crops := _as_matrix(array.squeeze(), f"{path}, {name!r}"))
            if len(crops) == 1:
                header, dtype, size = content[: -array.nbytes], array.dtype, len(content)
    return names, stack.values


def as_ids(array: NDArray[Any], path: Path) -> list[str]:
    if array.dtype.kind not in "USiu":
        raise ScorenormError(f"{path}: ids are strings or integers, but it holds {array.dtype}.")
    with reporting_read_errors(path):
        text = np.char.decode(array) if array.dtype.kind == "S" else array.astype(str)
    return text.ravel().tolist()


def _matrix_and_ids(
    arrays: dict[str, NDArray[Any]], path: Path
) -> tuple[list[str] | None, Matrix] | None:
    """None if the arrays are not one matrix and lists that describe its rows."""
    texts = [name for name, array in arrays.items() if array.dtype.kind in "US"]
    numbers = [name for name in arrays if name not in texts]
    matrices = [name for name in numbers if arrays[name].squeeze().ndim > 1] or numbers
    if len(matrices) != 1:
        return None
    array = arrays.pop(matrices[0])
    if not texts and (
        array.squeeze().ndim < 2 or any(a.size != len(array) for a in arrays.values())
    ):
        return None
    lists = {n: as_ids(a, path) for n, a in arrays.items() if a.dtype.kind in "USiu" and a.ndim}
    unique = [name for name, ids in lists.items() if len(set(ids)) == len(ids)]
    named = [name for name in lists if _ID_ARRAY.search(name)]
    choices = (
        [n for n in named if n in unique] or named or [n for n in unique if n in texts] or unique
    )
    if len(choices) > 1:
        raise ScorenormError(f"{path}: any of {a_few(choices)} could be the ids. Save only one.")
    return lists[choices[0]] if choices else None, _rows(array, path)


def _rows(array: NDArray[Any], path: Path) -> Matrix:
    """One vector per row, from (vectors, dimensions) or (vectors, crops, dimensions)."""
    if array.squeeze().ndim == 3 and array.dtype.kind == "f" and array.size:
        array = array.squeeze()
        VectorStack(["row 1"], path).expect(0, *array.shape[1:])
        array = array.mean(axis=1, dtype=np.float32)
    return _as_matrix(array if array.ndim == 2 else array.squeeze(), str(path))


def _as_matrix(array: NDArray[Any], place: str) -> Matrix:
    if array.dtype.kind not in "fiu" or array.ndim > 2 or not array.size:
        raise ScorenormError(
            f"{place}: expected vectors of numbers, but found {array.dtype} of shape {array.shape}."
        )
    return np.ascontiguousarray(np.atleast_2d(array), np.float32)


def read_array(file: IO[bytes], path: Path) -> NDArray[Any]:
    try:
        return np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, MemoryError) as error:
        if "allow_pickle" in str(error):
            refuse(PICKLED_ARRAY, str(path), "vectors")
        raise ScorenormError(
            f"{path}: it is cut off or is not a numpy array. Save plain arrays, as with "
            "`numpy.savez(file, **vectors_by_id)`."
        ) from error


@contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    try:
        with reporting_read_errors(path):
            yield
    except _DAMAGE as error:
        raise ScorenormError(f"{path}: it is cut off or damaged. Write it again.") from error
