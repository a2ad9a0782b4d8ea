"""speaker/session/file, as VoxCeleb has it, or speaker/file with each file a session."""

from pathlib import Path

from scorenorm.corpora.files import RANKS, audio_and_others, recordings, skipped_message, walk
from scorenorm.corpora.manifest import Manifest, Utterance
from scorenorm.errors import ScorenormError, a_few
from scorenorm.store.notes import Note

# Taken for speakers, these would pool many people under one name.
NOT_SPEAKERS = {"wav", "wavs", "aac", "flac", "audio", "data", "train", "dev", "test", "eval"}


def read(path: Path) -> Manifest:
    files, others = audio_and_others(walk(path))
    audio = recordings(files) + [file for file in files if file.extension not in RANKS]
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
    if twins := sorted({file.path for file in files} - {file.path for file in audio}):
        reason = (
            f"{path}: {len(twins):,} files differ from another only in extension, and are skipped: "
            f"{a_few(twins)}."
        )
        manifest.left_out.append(Note("warning", "", reason))
    # A speaker list or a config often lies beside the speakers' folders.
    if others := [file for file in others if file.folders]:
        manifest.left_out.append(Note("warning", "", skipped_message(path, others)))
    return manifest
