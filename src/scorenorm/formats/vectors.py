"""Reads embeddings by id. Nothing is unpickled and no command is run."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.errors import ScorenormError, a_few
from scorenorm.formats.ark import read_ark, read_single_vector, read_through_scp
from scorenorm.formats.ids import positions
from scorenorm.formats.numpy_files import as_ids, load_npy, read_npy, read_npy_files, read_npz
from scorenorm.formats.text import read_lines
from scorenorm.formats.text_vectors import read_text_vectors
from scorenorm.formats.vector_files import Source, find_id_list, npy_files, sources


class Vectors(NamedTuple):
    ids: list[str]
    values: Matrix  # float32 (ids, dimensions), which the caller may overwrite


def read_vectors(
    path: str | Path,
    *,
    ids: str | Path | None = None,
    need_ids: bool = True,
    need_finite: bool = True,
) -> Vectors:
    """Read a Kaldi ark or scp, an .npz or .npy, a text table, or a folder of .npy files.

    `path` may have Kaldi's `ark:` or `scp:` prefix, and "a.ark + b.ark" reads both files. `ids`
    is a file that names the rows of a bare matrix. Without `need_ids`, such rows are numbered.
    """
    found = sources(path)
    if ids is not None and len(found) > 1:
        raise ScorenormError(
            f"{ids}: one list of ids cannot serve several files. Put each list beside its "
            f"matrix instead, such as {found[0].path.with_suffix('.ids')}."
        )
    merged = _read(found[0], ids, need_ids, need_finite, 0)
    for source in found[1:]:
        merged = _merge(
            merged, _read(source, None, need_ids, need_finite, len(merged.ids)), source.path
        )
    return merged


def read_mean(path: str | Path) -> Vector:
    """One float32 vector, from an .npy, from plain text or from a Kaldi file like `mean.vec`."""
    source, *others = sources(path)
    if others:
        raise ScorenormError(f"{path}: give one mean.")
    with np.errstate(over="ignore", invalid="ignore"):
        rows = read_single_vector(source.path) if source.kind == "ark" else _contents(source)[1]
    rows = rows.T if rows.shape[1] == 1 else rows  # numpy.savetxt writes one number per line
    if len(rows) != 1:
        raise ScorenormError(f"{path}: it holds {len(rows):,} vectors. Give their mean alone.")
    if not np.isfinite(rows).all():
        raise ScorenormError(f"{path}: the mean holds NaN or infinite values. Compute it again.")
    return rows[0]


def _contents(source: Source) -> tuple[list[str] | None, Matrix]:
    """The ids, if the file has any, and the vectors."""
    path, kind = source
    with np.errstate(over="ignore", invalid="ignore"):
        if kind == "folder":
            files = npy_files(path)
            names = [file.relative_to(path).with_suffix("").as_posix() for file in files]
            return names, read_npy_files(names, files, path)
        if kind == "npy":
            return None, read_npy(path)
        if kind in ("ark", "scp"):
            return read_ark(path) if kind == "ark" else read_through_scp(path)
        return read_npz(path) if kind == "npz" else read_text_vectors(path)


def _read(
    source: Source, id_list: str | Path | None, need_ids: bool, need_finite: bool, rows_before: int
) -> Vectors:
    path = source.path
    names, values = _contents(source)
    if not values.size:
        raise ScorenormError(f"{path}: it holds no vectors. Extract them again.")
    if values.shape[1] == 1 < len(values) and source.kind == "text":
        raise ScorenormError(f"{path}: it has one number per line. Give one vector per line.")
    if names is not None and id_list is not None:
        raise ScorenormError(f"{path}: it has its own ids. Leave {id_list} out.")
    origin = "its array of ids"
    if names is None and (listed := id_list or find_id_list(path)):
        names, origin = _read_ids(Path(listed)), str(listed)
        if not (need_ids or id_list) and len(names) != len(values) and Path(listed).stem == "ids":
            names = None  # the list of another matrix in this folder
    if names is None and need_ids:
        raise ScorenormError(
            f"{path}: it holds no ids. List them, one per line in the order of its rows, "
            f"in {path.with_suffix('.ids')}."
        )
    if names is None:
        names = [f"row {rows_before + row + 1}" for row in range(len(values))]
    if len(names) != len(values):
        raise ScorenormError(
            f"{path}: {len(values):,} vectors, but {len(names):,} ids in {origin}. "
            "List one id for each row, in order, with no header."
        )
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ScorenormError(
            f"{path}: more than one vector has the id {a_few(repeated)}. Keep one of each."
        )
    with np.errstate(over="ignore", invalid="ignore"):
        not_finite = np.flatnonzero(~np.isfinite(values @ np.ones(values.shape[1], np.float32)))
    if need_finite and len(not_finite):
        raise ScorenormError(
            f"{path}: NaN or infinite values in {a_few([names[row] for row in not_finite])}. "
            "Extract these again, or remove them; empty audio is the usual cause."
        )
    return Vectors(names, values)


def _read_ids(path: Path) -> list[str]:
    if path.suffix.lower() == ".npy":
        return as_ids(load_npy(path), path)
    return [line.split()[0] for line in read_lines(path) if line.strip()]


def _merge(first: Vectors, second: Vectors, path: Path) -> Vectors:
    """An id may be in both, if it has the same vector."""
    if first.values.shape[1] != second.values.shape[1]:
        raise ScorenormError(
            f"{path}: {second.values.shape[1]} dimensions, but the file before it has "
            f"{first.values.shape[1]}. Extract all vectors with one model."
        )
    earlier = positions(second.ids, first.ids)
    shared, new = np.flatnonzero(earlier >= 0), np.flatnonzero(earlier < 0)
    same = np.isclose(first.values[earlier[shared]], second.values[shared], 1e-4, 1e-5).all(axis=1)
    if not same.all():
        raise ScorenormError(
            f"{path}: an earlier file has another vector for "
            f"{a_few([second.ids[row] for row in shared[~same]])}. Give them different ids."
        )
    values = second.values[new] if len(shared) else second.values
    return Vectors(first.ids + [second.ids[row] for row in new], np.vstack([first.values, values]))
