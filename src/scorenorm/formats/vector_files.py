"""Finds the files that hold a set of vectors. Imports no numpy, since planning uses it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from scorenorm.errors import ScorenormError
from scorenorm.formats.text import joined_paths, read_lines, reporting_read_errors
from scorenorm.formats.unsupported import PICKLE, TORCH, refuse, refuse_unsupported

_ID_LISTS = ("%s.ids", "%s.txt", "%s.list", "%s.lst", "%s.keys", "%s_ids.txt", "%s_ids.npy")
_PREFIX = re.compile(r"(ark|scp)(,[a-z]+)*:")
VECTOR_SUFFIXES = ("ark", "scp", "npy", "npz")
_SIGNATURES = {
    "npy": rb"\x93NUMPY",
    "npz": rb"PK[\x03\x05]",
    "ark": rb"(\xef\xbb\xbf)?\s*(\S+[ \t]+)?(\0B|\[[^,\]]*(\]|\Z))|\s*\Z",
    "scp": rb"\s*\S+[ \t]+.+(:\d+|\.npy|\|)\s*(\n|\Z)",
    "text": rb"",
}
_SCP_LINE = re.compile(r"(\S+)\s+(.+?)(?::(\d{1,18}))?")


class Scp(NamedTuple):
    """Parallel lists, with the arks' paths as the file spells them."""

    ids: list[str]
    arks: list[str]
    offsets: list[int]


class Source(NamedTuple):
    path: Path
    kind: str  # "ark", "scp", "npz", "npy", "text" or "folder"


def split_prefix(path: str) -> tuple[str, str]:
    """Kaldi's `ark:` or `scp,p:` and the like, if the path has one, and the rest."""
    prefix = "" if os.path.exists(path) or not (found := _PREFIX.match(path)) else found[0]
    if prefix and path.rstrip().endswith("|"):
        raise ScorenormError(
            f"{path}: this is a command, and commands are never run. Write its output to an ark."
        )
    return prefix, path[len(prefix) :]


def sources(paths: str | Path) -> list[Source]:
    parts = map(split_prefix, joined_paths(paths))
    named = [(prefix[:3], Path("/dev/stdin" if path == "-" else path)) for prefix, path in parts]
    return [Source(path, kind or _kind_of(path)) for kind, path in named]


def _kind_of(path: Path) -> str:
    suffix = path.suffix.lower()[1:]
    if path.is_dir():
        return "folder"
    if not path.is_file():  # a pipe cannot be read twice
        return suffix if suffix in _SIGNATURES else "ark"
    with reporting_read_errors(path), path.open("rb") as file:
        start = file.read(4096)
    if not start.startswith(b"\x93NUMPY"):
        refuse_unsupported(start, str(path), "vectors")
    if suffix in ("pt", "pth", "pkl", "pickle"):
        refuse(TORCH if suffix.startswith("pt") else PICKLE, str(path), "vectors")
    if suffix in VECTOR_SUFFIXES:
        return suffix
    return next(kind for kind, signature in _SIGNATURES.items() if re.match(signature, start))


def vector_files(paths: str | Path, ids: str | Path | None = None) -> list[Path]:
    """Every file that `read_vectors` may read."""
    files = []
    for path, kind in sources(paths):
        files += npy_files(path) if kind == "folder" else [path]
        if kind == "scp" and path.is_file():
            files += [find_ark(ark, path) for ark in dict.fromkeys(read_scp(path).arks)]
        if kind in ("npy", "npz", "text") and ids is None and (listed := find_id_list(path)):
            files.append(listed)
    return files if ids is None else [*files, Path(ids)]


def npy_files(folder: Path) -> list[Path]:
    files = sorted(file for file in folder.rglob("[!.]*.[nN][pP][yY]"))
    if not files:
        raise ScorenormError(
            f"{folder} is a folder without .npy files. Name the file that holds the vectors."
        )
    return files


def find_id_list(matrix: Path) -> Path | None:
    names = [*(pattern % matrix.stem for pattern in _ID_LISTS), "ids.txt", "ids.npy"]
    beside = (matrix.with_name(name) for name in names if name != matrix.name)
    return next(filter(Path.is_file, beside), None)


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
            name, ark, offset = scp_fields(line.strip(), f"{path}, line {number}")
        scp.ids.append(name)
        scp.arks.append(arks.setdefault(ark, ark))
        scp.offsets.append(int(offset))
    return scp


def scp_fields(line: str, place: str) -> tuple[str, str, str]:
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
