"""Embeddings by id, from Kaldi's and numpy's files. Nothing is unpickled and no command is run."""

import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Matrix, Vector
from scorenorm.errors import ScorenormError, a_few
from scorenorm.formats.ark import read_ark, read_single_vector, read_through_scp, require_dimension
from scorenorm.formats.text import read_lines, reporting_read_errors
from scorenorm.formats.vector_files import id_list_of

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SyntaxError, TokenError)


class Vectors(NamedTuple):
    ids: list[str]
    values: Matrix  # float32 (ids, dimensions), which the caller may overwrite


def read_vectors(path: str | Path, *, ids: str | Path | None = None) -> Vectors:
    """Read an .scp, an .npz, an .npy with its list of `ids`, or else a Kaldi ark."""
    path = Path(path)
    suffix = path.suffix.lower()
    if ids is not None and suffix != ".npy":
        raise ScorenormError(f"{path}: only a .npy file takes a list of ids. Leave {ids} out.")
    if suffix in (".pt", ".pth", ".pkl", ".pickle"):
        raise ScorenormError(
            f"{path}: pickles are never loaded, since they can run code. "
            "Save the vectors with `numpy.savez(file, **vectors_by_id)`."
        )
    with np.errstate(over="ignore", invalid="ignore"):
        if suffix == ".npy":
            id_list = id_list_of(path, ids)
            names = [line.split()[0] for line in read_lines(id_list) if line.strip()]
            names, values = _with_ids(names, _load_npy(path), path, str(id_list))
        else:
            reader = {".npz": _read_npz, ".scp": read_through_scp}.get(suffix, read_ark)
            names, values = reader(path)
        not_finite = np.flatnonzero(~np.isfinite(values @ np.ones(values.shape[1], np.float32)))
    if not values.size:
        raise ScorenormError(f"{path}: the file holds no vectors. Extract them again.")
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ScorenormError(
            f"{path}: more than one vector has the id {a_few(repeated)}. Keep one of each."
        )
    if len(not_finite):
        raise ScorenormError(
            f"{path}: NaN or infinite values in {a_few([names[row] for row in not_finite])}. "
            "Extract these again, or remove them; empty audio is the usual cause."
        )
    return Vectors(names, values)


def read_mean(path: str | Path) -> Vector:
    """One float32 vector, from an .npy or from a Kaldi file such as `mean.vec`."""
    path = Path(path)
    rows = _load_npy(path) if path.suffix.lower() == ".npy" else read_single_vector(path)
    if len(rows) != 1:
        raise ScorenormError(f"{path}: it holds {len(rows):,} vectors. Give their mean alone.")
    if not np.isfinite(rows).all():
        raise ScorenormError(f"{path}: the mean holds NaN or infinite values. Compute it again.")
    return rows[0]


def _read_npz(path: Path) -> tuple[list[str], Matrix]:
    """Either one array per id, or one array of ids and one matrix."""
    with _reporting_damage(path), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if len(members) == 2:
            arrays = [_array(archive.open(member), path) for member in members]
            for listed, matrix in (arrays, arrays[::-1]):
                if listed.dtype.kind in "US":
                    names = listed.astype(str).ravel().tolist()
                    return _with_ids(names, _as_matrix(matrix, str(path)), path, "its array of ids")
        names = [member.filename.removesuffix(".npy") for member in members]
        values = np.empty((0, 0), np.float32)
        header, dtype, size = b"", values.dtype, -1
        for row, (name, member) in enumerate(zip(names, members, strict=True)):
            content = archive.read(member)
            # Parsing an array's header is the slow part, so reuse it while it stays the same.
            if len(content) != size or not content.startswith(header):
                array = _array(io.BytesIO(content), path)
                count, dimension = _as_matrix(array, f"{path}, {name!r}").shape
                if count != 1:
                    raise ScorenormError(
                        f"{path}: {name!r} holds {count:,} vectors. Save one vector per id, "
                        "or one matrix and one array of ids as strings."
                    )
                if not row:
                    values = np.empty((len(names), dimension), np.float32)
                require_dimension(dimension, values, name, names[0], path)
                header, dtype, size = content[: -array.nbytes], array.dtype, len(content)
            values[row] = np.frombuffer(content, dtype, offset=len(header))
    return names, values


def _with_ids(names: list[str], values: Matrix, path: Path, source: str) -> Vectors:
    if len(names) != len(values):
        raise ScorenormError(
            f"{path}: {len(values):,} vectors, but {len(names):,} ids in {source}. "
            "List one id for each row, in order, with no header."
        )
    return Vectors(names, values)


def _as_matrix(array: NDArray[Any], place: str) -> Matrix:
    """Reshape to (vectors, dimensions), dropping axes of length 1, as in (n, 1, d)."""
    rows = np.atleast_2d(array.squeeze()) if array.ndim != 2 else array
    if rows.dtype.kind not in "fiu" or rows.ndim != 2 or not rows.size:
        raise ScorenormError(
            f"{place}: expected vectors of numbers, but found {array.dtype} of shape {array.shape}."
        )
    return np.ascontiguousarray(rows, np.float32)


def _load_npy(path: Path) -> Matrix:
    with _reporting_damage(path), path.open("rb") as file:
        return _as_matrix(_array(file, path), str(path))


def _array(file: BinaryIO | Any, path: Path) -> NDArray[Any]:
    try:
        return np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, MemoryError) as error:
        cause = "is cut off or is no numpy array"
        if "allow_pickle" in str(error):
            cause = "holds pickled objects, which are never loaded"
        raise ScorenormError(
            f"{path}: it {cause}. Save plain arrays, as with `numpy.savez(file, **vectors_by_id)`."
        ) from error


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        with reporting_read_errors(path):
            yield
    except _DAMAGE as error:
        raise ScorenormError(f"{path}: it is cut off or damaged. Write it again.") from error
