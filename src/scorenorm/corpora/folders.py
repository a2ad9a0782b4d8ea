"""speaker/session/file, as VoxCeleb has it, or speaker/file with each file a session."""

from pathlib import Path

from scorenorm.corpora.files import RANKS, recordings, walk
from scorenorm.corpora.manifest import Manifest, Utterance
from scorenorm.errors import ScorenormError
from scorenorm.store.notes import Note

# Taken for speakers, these would pool many people under one name.
NOT_SPEAKERS = {"wav", "wavs", "aac", "flac", "audio", "data", "train", "dev", "test", "eval"}


def read(path: Path) -> Manifest:
    files = walk(path)
    audio = recordings(files)
    manifest = Manifest([])
    for file in audio:
        if not file.folders:
            manifest.left_out.append(Note("file", file.path, "not in a speaker's folder"))
            continue
        speaker, session, *_ = parts = (*file.folders, file.name)
        if len(parts) > 3 or speaker.lower() in NOT_SPEAKERS:
            raise ScorenormError(
                f"{file.path}: expected speaker/session/file or speaker/file under {path}. Set "
                f"`path` to the speakers' folder (perhaps {path / speaker}), or use `format: csv`."
            )
        manifest.utterances.append(Utterance("/".join(parts), speaker, session, file.path))
    if twins := sum(file.extension in RANKS for file in files) - len(audio):
        reason = f"{path}: {twins:,} files differ from another only in extension, and are skipped."
        manifest.left_out.append(Note("warning", "", reason))
    return manifest
