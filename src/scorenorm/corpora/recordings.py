"""The audio of a manifest's row."""

from scorenorm.audio.recording import Recording
from scorenorm.corpora.manifest import Utterance
from scorenorm.seeds import derive_seed


def recording_of(row: Utterance) -> Recording:
    """With the row's degradation, if it has one. Every system gets the same noise."""
    recording = Recording(row.path, channel=row.channel, start=row.start, end=row.end)
    if not row.degradation:
        return recording
    return recording.degraded(row.recipe, seed=derive_seed(row.sound), sounds=row.sounds)
