"""Finding a corpus's files, whatever their letter case and audio extension."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from scorenorm.errors import ScorenormError, a_few, likely_meant

# Where one recording comes in several, the first is taken: lossless before lossy.
AUDIO_EXTENSIONS = (
    *("wav", "flac", "sph", "nist", "aif", "aiff", "au", "w64", "caf", "shn"),
    *("opus", "ogg", "oga", "m4a", "aac", "mp3", "wma", "amr", "webm", "mp4"),
)
RANKS = {extension: rank for rank, extension in enumerate(AUDIO_EXTENSIONS)}


class File(NamedTuple):
    path: str
    folders: tuple[str, ...]  # between the root of the walk and the file
    name: str
    stem: str  # without the extension; `SA1.WAV.wav` gives `SA1`
    extension: str  # lower case, no dot


def split_name(name: str) -> tuple[str, str]:
    stem, dot, extension = name.rpartition(".")
    if not dot:
        return name, ""
    extension = extension.lower()
    if extension in RANKS and "." in stem and stem.rpartition(".")[2].lower() in RANKS:
        stem = stem.rpartition(".")[0]
    return stem, extension


def walk(root: Path, *, depth: int = 100) -> list[File]:
    """The visible files at most `depth` folders below `root`, in a fixed order.

    Links are followed, but not one that leads back to a folder above it.
    """

    def visit(folder: str, folders: tuple[str, ...], above: frozenset[object]) -> Iterator[File]:
        status = os.stat(folder)
        identity = (status.st_dev, status.st_ino)
        if identity in above:
            return
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            if entry.name.startswith(".") or entry.name in ("__MACOSX", "lost+found"):
                continue
            if not entry.is_dir():
                file = File(entry.path, folders, entry.name, *split_name(entry.name))
                # A dead link may stand for a speaker's whole folder.
                if entry.is_symlink() and not entry.is_file() and file.extension in ("", *RANKS):
                    raise ScorenormError(f"{entry.path}: a link to nothing. Mend or remove it.")
                yield file
            elif len(folders) < depth:
                yield from visit(entry.path, (*folders, entry.name), above | {identity})

    return list(visit(str(root), (), frozenset()))


def recordings(files: Iterable[File]) -> list[File]:
    """The audio files. Twins in one folder, such as `a.sph` and `a.wav`, count once."""
    best: dict[tuple[tuple[str, ...], str], File] = {}
    for file in files:
        if file.extension in RANKS:
            twin = best.setdefault((file.folders, file.stem), file)
            if RANKS[file.extension] < RANKS[twin.extension]:
                best[file.folders, file.stem] = file
    return list(best.values())


def choose_subsets(path: Path, wanted: Sequence[str], present: Collection[str]) -> set[str]:
    """The lower-case names of the `wanted` subsets, or of all if none is named."""
    known = {name.lower() for name in present}
    for name in wanted:
        if known and name.lower() not in known:
            raise ScorenormError(f"{path} has no subset `{name}`. {likely_meant(name, known)}")
    return {name.lower() for name in wanted} or known


def require_audio(missing: Collection[str], place: object, remedy: str) -> None:
    if missing:
        raise ScorenormError(f"{place}: no audio file for {a_few(missing)}. {remedy}")
