"""From samples to frames under a system's `features`, for the workflow and for bundles alike."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from scorenorm.arrays import Mask, Matrix, Vector
from scorenorm.features.frames import SILENT_DB, UNHEARD_DB, Framing, assemble
from scorenorm.features.lpcc import static_lpcc
from scorenorm.features.mfcc import static_mfcc


class FrontEnd:
    """A piece is a stretch of audio as (frames, static cepstra + 1), with the energy last."""

    def __init__(self, settings: Mapping[str, Any], rate: int) -> None:
        self._settings = settings
        self._framing = Framing(
            rate, settings["window_ms"], settings["hop_ms"], settings["preemphasis"]
        )
        self.hop_seconds = self._framing.hop / rate
        self.window_seconds = len(self._framing.window) / rate

    def piece(self, samples: Vector) -> Matrix:
        """It has at least one frame, so that every trial gets a score."""
        if (missing := len(self._framing.window) - len(samples)) > 0:
            samples = np.pad(samples, (0, missing))
        extract = {"lpcc": static_lpcc, "mfcc": static_mfcc}[self._settings["type"]]
        piece = extract(samples, self._framing, self._settings["coefficients"])
        if self._settings.get("speech") != "all":  # a bundle of version 0.1.0 lacks the key
            piece[~self._in_speech(samples, len(piece)), -1] = UNHEARD_DB
        return piece

    def frames(self, piece: Matrix) -> Matrix:
        """Every frame, silence too."""
        return self._assemble([piece], silence_db=None)

    def speech(self, sessions: Sequence[Sequence[Matrix]]) -> Matrix:
        """The frames of each session's pieces that are not silence; at least one.

        Level and channel vary by session, so each session has its own threshold and mean.
        """
        audible = [pieces for pieces in sessions if not all(map(is_unheard, pieces))]
        silence_db = self._settings["silence_db"]
        return np.concatenate([self._assemble(each, silence_db) for each in audible or sessions])

    def _in_speech(self, samples: Vector, frames: int) -> Mask:
        from scorenorm.audio.speech import DETECTORS  # slow to import, and only new audio needs it

        spans = DETECTORS["auto"].spans(samples.astype(np.float32, copy=False), self._framing.rate)
        centres = np.arange(frames) * self.hop_seconds + self.window_seconds / 2
        return np.ravel(spans).searchsorted(centres) % 2 == 1

    def _assemble(self, pieces: Sequence[Matrix], silence_db: float | None) -> Matrix:
        kind, subtract_mean = self._settings["type"], self._settings["subtract_mean"]
        return assemble(pieces, kind, subtract_mean=subtract_mean, silence_db=silence_db)


def is_unheard(piece: Matrix) -> bool:
    """All of it is digital silence, or was dropped by the speech detector."""
    return bool(piece[:, -1].max() <= SILENT_DB)


def share_heard(pieces: Sequence[Matrix]) -> float:
    """The share of frames that the speech detector kept."""
    return float(np.concatenate([piece[:, -1] > UNHEARD_DB for piece in pieces]).mean())
