"""Finds the files that hold a set of vectors. Imports no numpy, since planning uses it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from scorenorm.errors import ScorenormError
from scorenorm.formats.text import read_lines

_ID_LIST_SUFFIXES = (".ids", ".txt", ".list", ".lst", ".keys")
_SCP_LINE = re.compile(r"(\S+)\s+(.+?)(?::(\d{1,18}))?")


class Scp(NamedTuple):
    """Parallel lists, with the arks' paths as the file spells them."""

    ids: list[str]
    arks: list[str]
    offsets: list[int]


def vector_files(path: str | Path, ids: str | Path | None = None) -> list[Path]:
    """Every file that `read_vectors` touches, `path` first."""
    path = Path(path)
    if path.suffix.lower() == ".npy":
        return [path, id_list_of(path, ids)]
    if path.suffix.lower() == ".scp":
        return [path, *(find_ark(ark, path) for ark in dict.fromkeys(read_scp(path).arks))]
    return [path]


def id_list_of(npy: Path, given: str | Path | None) -> Path:
    if given is not None:
        return Path(given)
    for candidate in (*map(npy.with_suffix, _ID_LIST_SUFFIXES), npy.with_name("ids.txt")):
        if candidate.is_file():
            return candidate
    raise ScorenormError(
        f"{npy}: a .npy file holds no ids. List them, one per line in the order of its rows, "
        f"in {npy.with_suffix('.ids')}."
    )


def read_scp(path: Path) -> Scp:
    scp = Scp([], [], [])
    arks: dict[str, str] = {}
    for number, line in enumerate(read_lines(path), 1):
        # Nearly every line is `id ark:offset` with an ark that was seen before.
        name, _, rest = line.partition(" ")
        ark, _, offset = rest.rstrip("\n").rpartition(":")
        if not (name and ark in arks and offset.isdecimal() and len(offset) < 19):
            if not line.strip():
                continue
            name, ark, offset = _scp_fields(line.strip(), f"{path}, line {number}")
        scp.ids.append(name)
        scp.arks.append(arks.setdefault(ark, ark))
        scp.offsets.append(int(offset))
    return scp


def _scp_fields(line: str, place: str) -> tuple[str, str, str]:
    if line.endswith("|"):
        raise ScorenormError(
            f"{place}: this entry is a command, and commands are never run. Write the vectors "
            "to an ark first, as with Kaldi's `copy-vector scp:IN.scp ark:OUT.ark`."
        )
    if not (fields := _SCP_LINE.fullmatch(line)) or line.endswith("]"):
        raise ScorenormError(f"{place}: expected `id file.ark:offset`, but found {line[:80]!r}.")
    return fields[1], fields[2], fields[3] or "0"


def find_ark(written: str, scp: Path) -> Path:
    """Look at the written path, then relative to each folder above the scp, then beside it."""
    ark = Path(written.replace("\\", "/"))
    parts = ark.relative_to(ark.anchor).parts
    above = [] if ark.is_absolute() else [folder / ark for folder in scp.absolute().parents]
    beside = [scp.parent.joinpath(*parts[start:]) for start in range(len(parts))]
    for candidate in (Path(written), *above, *beside):
        if os.path.isfile(candidate):  # unlike Path.is_file, it does not raise if access is denied
            return candidate
    raise ScorenormError(
        f"{scp}: it points to {written}, which is neither there nor beside the scp. "
        "Copy the ark beside it, or correct the path."
    )
