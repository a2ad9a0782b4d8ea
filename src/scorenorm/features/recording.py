"""The speech frames of one audio file, outside the workflow."""

import os
from typing import Any

from scorenorm.arrays import Matrix
from scorenorm.errors import ScorenormError, warn
from scorenorm.features.lpcc import lpcc
from scorenorm.features.mfcc import mfcc
from scorenorm.formats.audio import Samples, decode_audio, excerpt, is_silent


def read_recording(path: object, rate: int) -> Samples:
    """A file's samples at `rate`. Silence is refused, since it would still get a score."""
    if not isinstance(path, str | os.PathLike):
        raise ScorenormError("this bundle takes audio. Give the path of a file, not a vector.")
    audio, native_rate = decode_audio(os.fspath(path))
    if audio.shape[1] > 1:
        warn(f"{path}: its {audio.shape[1]} channels are mixed. Give one speaker's channel alone.")
    if native_rate < rate:
        warn(
            f"{path}: it is sampled at {native_rate} Hz, and the bundle's speech at {rate} Hz. "
            "The threshold was not set for such audio."
        )
    samples = excerpt(audio, native_rate, rate=rate)
    if is_silent(samples):
        raise ScorenormError(f"{path}: it holds only silence. Check the recording.")
    return samples


def speech_frames(samples: Samples, rate: int, settings: dict[str, Any]) -> Matrix:
    """What `FeatureStore.speech` gives for the whole file. `settings` are a system's features."""
    options = {key: value for key, value in settings.items() if key != "type"}
    return {"lpcc": lpcc, "mfcc": mfcc}[settings["type"]](samples, rate, **options)
