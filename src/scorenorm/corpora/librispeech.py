"""LibriSpeech: subset/reader/chapter/reader-chapter-n.flac. The chapter is the session."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from scorenorm.corpora.files import choose_subsets, recordings, walk
from scorenorm.corpora.manifest import Manifest, Utterance
from scorenorm.formats.table import numbered_lines, parse_gender
from scorenorm.store.notes import Note

UTTERANCE = re.compile(r"([^-]+)-([^-]+)-\d+")


def read(path: Path, *, subsets: Sequence[str]) -> Manifest:
    if inner := [child for child in path.iterdir() if child.name.lower() == "librispeech"]:
        path = inner[0]
    folders = _subset_folders(path)
    genders = _genders(path)
    manifest = Manifest([])
    for subset in sorted(choose_subsets(path, subsets, folders)) if folders else ():
        files = walk(folders[subset])
        texts = {
            name.lower(): " ".join(words)
            for file in files
            if file.name.lower().endswith(".trans.txt")
            for _, line in numbered_lines(Path(file.path))
            for name, *words in [line.split()]
        }
        for file in recordings(files):
            if match := UTTERANCE.fullmatch(file.stem):
                reader, chapter = match.groups()
                gender, text = genders.get(reader, ""), texts.pop(file.stem.lower(), "")
                row = Utterance(file.stem, reader, chapter, file.path, gender, text=text)
                manifest.utterances.append(row)
            else:
                manifest.left_out.append(Note("file", file.path, "not named reader-chapter-n"))
        manifest.left_out += [
            Note("utterance", name, "transcribed, but no audio") for name in texts
        ]
    return manifest


def _subset_folders(path: Path) -> dict[str, Path]:
    """The subsets by lower-case name. A folder of numbered readers is one itself."""
    children = [child for child in path.iterdir() if child.is_dir() and child.name[0] != "."]
    named = {child.name.lower(): child for child in children if not child.name.isdigit()}
    if len(named) < len(children):
        return {Path(os.path.abspath(path)).name.lower(): path}
    return named


def _genders(path: Path) -> dict[str, str]:
    tables = [
        child
        for folder in (path, path / "..")
        for child in sorted(folder.glob("[Ss]*"))
        if child.name.upper() == "SPEAKERS.TXT"
    ]
    genders = {}
    for number, line in numbered_lines(tables[0]) if tables else ():
        if not line.startswith(";") and "|" in line:
            reader, sex, *_ = line.split("|")
            genders[reader.strip()] = parse_gender(sex, f"{tables[0]}, line {number}")
    return genders
