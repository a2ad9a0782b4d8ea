"""A user's folder of noises or impulse responses."""

import math
from functools import partial
from pathlib import Path
from typing import Any

from scorenorm.audio.conditions import Sound, Step
from scorenorm.corpora.degrading import LONGEST_SOUND_SECONDS
from scorenorm.corpora.files import named_audio
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.progress import progress
from scorenorm.store.digests import FileCache, file_digest

LONGEST_RESPONSE_SECONDS = 10


def sounds_in(step: Step, cache: FileCache) -> list[Sound]:
    """The spans that are not silent, in an order that does not depend on the files' names."""
    paths = [path for _, path in named_audio([Path(step.folder)], name_skipped=False)]
    probe = partial(_probe, responses=step.kind == "reverb")
    files = {path: cache.value(path, probe) for path in progress(paths, "reading sounds")}
    silent = [path for path, file in files.items() if not file["spans"]]
    if len(silent) == len(files):
        raise ScorenormError(
            f"{step.folder} holds only silence: {a_few(silent)}. Name a folder of "
            f"{'impulse responses' if step.kind == 'reverb' else 'recorded noise'}."
        )
    if silent:
        warn(f"`{step}` leaves out the silent {a_few(silent)}.")
    sounds = (
        Sound(path, file["digest"], 1, *span)
        for path, file in files.items()
        for span in file["spans"]
    )
    return sorted(sounds, key=lambda sound: sound[1:])


def _probe(file: Path, *, responses: bool) -> dict[str, Any]:
    """Only the first channel counts. A long noise is cut into equal spans."""
    from scorenorm.audio.recording import QUIETEST, Recording, is_silent, read_together

    recording = Recording(file, channel=1)
    seconds = recording.info().seconds
    if responses:  # most of a response is next to nothing, so its peak decides
        end = min(seconds, LONGEST_RESPONSE_SECONDS)
        spans = [(0.0, end)] if abs(recording.part(0, end).samples()).max() > QUIETEST else []
    else:
        count = max(1, math.ceil(seconds / LONGEST_SOUND_SECONDS))
        parts = [(seconds * n / count, seconds * (n + 1) / count) for n in range(count)]
        read = read_together([(recording.part(*part), None) for part in parts])
        spans = [parts[index] for index, excerpt in read if not is_silent(excerpt.samples)]
    return {"digest": file_digest(file), "spans": spans}
