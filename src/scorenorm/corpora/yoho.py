"""YOHO: {enroll,verify}/speaker/session/62_31_53.wav, where the name is the prompt."""

import re
from collections.abc import Collection
from pathlib import Path

from scorenorm.corpora.files import File, recordings, walk
from scorenorm.corpora.manifest import Manifest, Utterance
from scorenorm.formats.table import GENDERS, numbered_lines
from scorenorm.store.notes import Note

PARTS = {"enroll": "enrol", "enrol": "enrol", "verify": "test"}
PROMPT = re.compile(r"(\d\d)[_-](\d\d)[_-](\d\d)")
SPEAKER_TABLE = re.compile(r"speakers?\.(doc|txt)", re.IGNORECASE)


def read(path: Path) -> Manifest:
    files = walk(path)
    manifest = Manifest([])
    prompts = []
    for file in recordings(files):
        placed = len(file.folders) >= 3 and file.folders[-3].lower() in PARTS
        if placed and (match := PROMPT.fullmatch(file.stem)):
            prompts.append((file, "-".join(match.groups())))
        else:
            reason = "not named like enroll/101/1/62_31_53.wav"
            manifest.left_out.append(Note("file", file.path, reason))
    speakers = {file.folders[-2] for file, _ in prompts}
    genders = _genders(files, speakers)
    # Padded to one width, sessions sort as their numbers do.
    width = max((len(file.folders[-1]) for file, _ in prompts), default=0)
    for file, text in prompts:
        part, speaker, number = file.folders[-3].lower(), *file.folders[-2:]
        name, session = f"{part}/{speaker}/{number}/{file.stem}", f"{part}-{number.zfill(width)}"
        gender = genders.get(speaker, "")
        row = Utterance(name, speaker, session, file.path, gender, text=text, role=PARTS[part])
        manifest.utterances.append(row)
    if unknown := len(speakers - genders.keys()):
        reason = (
            f"{path}: the gender of {unknown} speakers is unknown. Put lines such as `101 M` in a "
            "speaker.txt in this folder."
        )
        manifest.left_out.append(Note("warning", "", reason))
    return manifest


def _genders(files: list[File], speakers: Collection[str]) -> dict[str, str]:
    """Any line with a speaker's id and M or F counts, whatever the order of its columns."""
    genders = {}
    for table in (Path(file.path) for file in files if SPEAKER_TABLE.fullmatch(file.name)):
        for _, line in numbered_lines(table, encoding="latin-1"):
            words = re.findall(r"[A-Za-z0-9]+", line)
            named = [word for word in words if word in speakers]
            sexes = [word.lower() for word in words if word.lower() in ("f", "m", "female", "male")]
            if named and sexes:
                genders[named[0]] = GENDERS[sexes[0]]
    return genders
