"""The speech frames of a recording, outside the workflow."""

from typing import Any

from scorenorm.arrays import Matrix
from scorenorm.audio.decoding import Samples
from scorenorm.audio.recording import Recording
from scorenorm.features.lpcc import lpcc
from scorenorm.features.mfcc import mfcc


def read_recording(audio: object, rate: int) -> Samples:
    return Recording.of(audio).samples_to_score(rate)


def speech_frames(samples: Samples, rate: int, settings: dict[str, Any]) -> Matrix:
    """What `FeatureStore.speech` gives for the whole file. `settings` are a system's features."""
    options = {key: value for key, value in settings.items() if key != "type"}
    return {"lpcc": lpcc, "mfcc": mfcc}[settings["type"]](samples, rate, **options)
