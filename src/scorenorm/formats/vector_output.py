"""Write vectors as an .npz of one array per id, or as a binary Kaldi ark."""

import struct
import zipfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.errors import ScorenormError, a_few


def require_writable(path: Path, ids: Iterable[str]) -> None:
    """Refuse, before any work, what `write_vectors` could not store."""
    if path.suffix.lower() not in (".npz", ".ark") or path.is_dir():
        raise ScorenormError(f"{path}: name a file that ends in .npz or .ark.")
    names = list(ids)
    if odd := [name for name in names if name.encode(errors="replace").decode() != name]:
        raise ScorenormError(f"these names are not UTF-8: {a_few(odd)}. Rename the files.")
    if path.suffix.lower() == ".ark" and (odd := [n for n in names if n.split() != [n]]):
        raise ScorenormError(
            f"{path}: an ark's ids cannot hold spaces, but these do: {a_few(odd)}. Write an .npz, "
            "or rename the files."
        )


def write_vectors(path: Path, vectors: Iterable[tuple[str, Vector]]) -> None:
    if path.suffix.lower() == ".npz":
        # numpy.savez would take an id such as "file" for its own argument.
        with zipfile.ZipFile(path, "w") as archive:
            for name, vector in vectors:
                with archive.open(f"{name}.npy", "w") as member:
                    np.lib.format.write_array(member, vector)
        return
    with path.open("wb") as ark:
        for name, vector in vectors:
            ark.write(name.encode() + b" \0BFV \4" + struct.pack("<i", len(vector)))
            ark.write(vector.astype("<f4").tobytes())
