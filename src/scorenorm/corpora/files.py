"""Finding a corpus's files, whatever their letter case and audio extension."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from scorenorm.audio.containers import HEADERLESS, looks_like_audio
from scorenorm.errors import ScorenormError, a_few, likely_meant, warn
from scorenorm.store.notes import Note

# If a recording exists in several formats, the first listed is used: lossless before lossy.
CONTAINERS = (
    *("wav", "flac", "sph", "nist", "aif", "aiff", "au", "w64", "caf", "shn"),
    *("opus", "ogg", "oga", "m4a", "aac", "mp3", "wma", "amr", "webm", "mp4"),
    *("wave", "aifc", "wv", "spx", "awb", "mka", "3gp", "3g2", "mkv", "mov", "avi", "wmv"),
)
# Audio that cannot be read. It counts all the same, so that it is refused and not passed over.
UNREADABLE = ("raw", "pcm", "vox", "g722", "g723", "g726", "g729", "dss", "ds2", "silk")
NOT_AUDIO = (
    *("npy", "npz", "ark", "onnx", "h5", "pkl", "pyc", "parquet", "db", "sqlite"),
    *("pdf", "doc", "docx", "xls", "xlsx", "ods", "png", "jpg", "jpeg", "gif"),
)
RANKS = {extension: rank for rank, extension in enumerate([*CONTAINERS, *HEADERLESS, *UNREADABLE])}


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
    if extension in RANKS and "." in stem and stem.rpartition(".")[2].lower() in CONTAINERS:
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
                    raise ScorenormError(f"{entry.path}: a broken link. Fix or remove it.")
                yield file
            elif len(folders) < depth:
                yield from visit(entry.path, (*folders, entry.name), above | {identity})

    return list(visit(str(root), (), frozenset()))


def recordings(files: Iterable[File]) -> list[File]:
    """The audio files. Two formats of one file, such as `a.sph` and `a.wav`, count once."""
    best: dict[tuple[tuple[str, ...], str], File] = {}
    for file in files:
        if file.extension in RANKS:
            twin = best.setdefault((file.folders, file.stem), file)
            if RANKS[file.extension] < RANKS[twin.extension]:
                best[file.folders, file.stem] = file
    return list(best.values())


def audio_and_others(files: Iterable[File]) -> tuple[list[File], list[File]]:
    """Audio is known by its extension, or else by its first bytes."""
    audio: list[File] = []
    others: list[File] = []
    for file in files:
        readable = file.extension not in RANKS and os.path.isfile(file.path)
        sniffed = readable and os.access(file.path, os.R_OK) and looks_like_audio(file.path)
        (audio if file.extension in RANKS or sniffed else others).append(file)
    return audio, others


def unknown_files(paths: Sequence[Path]) -> list[str]:
    """What `named_audio` skips, but may be audio of a kind that it does not know."""

    def is_text(path: str) -> bool:
        with open(path, "rb") as file:
            head = file.read(4096)
        return head[:2] in (b"\xff\xfe", b"\xfe\xff") or not re.search(rb"[\0-\x08\x0e-\x19]", head)

    return [
        file.path
        for path in paths
        if path.is_dir()
        for file in audio_and_others(walk(path))[1]
        if file.extension not in NOT_AUDIO
        and os.path.isfile(file.path)
        and not (os.access(file.path, os.R_OK) and is_text(file.path))
    ]


def skipped_message(folder: Path, others: Sequence[File]) -> str:
    """Names one file of each extension, so that many transcripts cannot hide a recording."""
    examples = {file.extension: "/".join((*file.folders, file.name)) for file in reversed(others)}
    return (
        f"{folder}: {len(others):,} file(s) are skipped as not audio, such as "
        f"{a_few(sorted(examples.values()), shown=10)}."
    )


def named_audio(paths: Sequence[Path], *, name_skipped: bool = True) -> list[tuple[str, str]]:
    """Ids and paths. A folder's files go by their path in it, and a lone file by its stem.

    Files that would share an id go by their whole paths.
    """
    named = []
    for path in paths:
        if not path.is_dir():
            named.append((path.stem, str(path)))
            continue
        found, others = audio_and_others(walk(path))
        if not found:
            raise ScorenormError(f"{path} holds no audio files. Name another folder, or the files.")
        if others and name_skipped:
            warn(skipped_message(path, others))
        named += [("/".join((*file.folders, file.name)), file.path) for file in found]
    counts = Counter(name for name, _ in dict.fromkeys(named))
    return [(name if counts[name] == 1 else path, path) for name, path in dict.fromkeys(named)]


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


def find_listed(names: Iterable[str], bases: Sequence[Path]) -> tuple[dict[str, str], list[Note]]:
    """The files that a list names, each under the first of `bases` that has it.

    The list may come from another machine: separators, letter case and audio extension may
    differ, and an absolute path may survive only in its last parts.
    """
    listings: dict[str, dict[str, list[str]]] = {}

    def listing(folder: str) -> dict[str, list[str]]:
        if folder not in listings:
            listings[folder] = {}
            for entry in os.listdir(folder) if os.access(f"{folder}/.", os.R_OK) else ():
                listings[folder].setdefault(normalised_name(entry), []).append(entry)
        return listings[folder]

    def find(base: str, parts: Sequence[str]) -> str | None:
        for part in parts:
            entries = listing(base).get(normalised_name(part), [])
            if part not in (".", "..", *entries):
                alike = [entry for entry in entries if entry.lower() == part.lower()] or entries
                if len(alike) != 1:
                    return None
                part = alike[0]
            base = os.path.join(base, part)
        return base if os.path.isfile(base) else None

    found: dict[str, str] = {}
    moved: dict[str, str] = {}
    folders = [str(base) for base in bases]
    for name in dict.fromkeys(names):
        exact = (os.path.join(folder, name.removeprefix("./")) for folder in folders)
        if file := next(filter(os.path.isfile, exact), None):
            found[name] = file
            continue
        parts = [part for part in re.split(r"[/\\]", os.path.expanduser(name)) if part]
        if re.match(r"[/\\~]|[A-Za-z]:", name):
            tails = (find(base, parts[cut:]) for cut in range(len(parts)) for base in folders)
            if file := find("/", parts):
                found[name] = file
            elif file := next(filter(None, tails), None):
                moved[name] = file
        elif file := next(filter(None, (find(base, parts) for base in folders)), None):
            found[name] = file
    # A path ending as short as `1.wav` may match several listed names; then none is matched.
    claims = Counter(moved.values())
    moved = {name: file for name, file in moved.items() if claims[file] == 1}
    notes = [
        Note(
            "warning",
            "",
            f"{len(moved):,} listed paths do not exist, and were matched by their "
            f"last parts: {file} stands for {name}.",
        )
        for name, file in list(moved.items())[:1]
    ]
    return found | moved, notes


def normalised_name(name: str) -> str:
    """A file's name without what varies between copies: case, accent coding, audio extension."""
    stem, extension = split_name(name)
    return unicodedata.normalize("NFC", stem if extension in RANKS else name).lower()
