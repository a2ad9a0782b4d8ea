"""Framing, deltas and silence removal, shared by LPCC and MFCC."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from scorenorm.arrays import Mask, Matrix, Vector
from scorenorm.errors import ScorenormError

POWER_FLOOR = 1e-20  # far below the quietest 24-bit signal: only digital silence reaches it
SILENT_DB = -199.0
UNHEARD_DB = -300.0  # in place of the energy, where the speech detector has dropped a frame
BLOCK = 256  # frames analysed at a time
DELTA_ORDERS = {"lpcc": 1, "mfcc": 2}


def sample_count(milliseconds: float, rate: int) -> int:
    return max(1, round(milliseconds * rate / 1000))


class Framing:
    def __init__(self, rate: int, window_ms: float, hop_ms: float, preemphasis: float) -> None:
        if not min(rate, window_ms, hop_ms) > 0:
            raise ScorenormError(
                f"The rate ({rate}), window_ms ({window_ms}) and hop_ms ({hop_ms}) must be "
                "positive."
            )
        self.window = np.hamming(sample_count(window_ms, rate))
        self.rate, self.hop, self._preemphasis = rate, sample_count(hop_ms, rate), preemphasis

    def statics(
        self, samples: ArrayLike, coefficients: int, analyse: Callable[[Vector, int], Matrix]
    ) -> Matrix:
        """Each frame's cepstra, and last its energy in dB.

        `analyse(block, frames)` returns the cepstra of one block of pre-emphasised samples.
        """
        signal, length, hop = np.asarray(samples), len(self.window), self.hop
        if signal.ndim != 1:
            raise ScorenormError(
                f"Samples must be one mono channel, but have shape {signal.shape}."
            )
        if not np.isfinite(signal).all():
            raise ScorenormError(
                "The samples hold NaN or infinity. Repair or leave out this audio."
            )
        total = max(0, 1 + (len(signal) - length) // hop)
        statics = np.empty((total, coefficients + 1), dtype=np.float32)
        for first in range(0, total, BLOCK):
            count, start = min(BLOCK, total - first), first * hop
            block = signal[start : start + (count - 1) * hop + length].astype(np.float64)
            # Before pre-emphasis, which would make nasals and other low sounds look like silence.
            statics[first : first + count, -1] = _energy_db(block, length, hop)
            block[1:] -= self._preemphasis * block[:-1]
            block[0] -= self._preemphasis * float(signal[start - 1]) if start else 0
            statics[first : first + count, :-1] = analyse(block, count)
        return statics


def _energy_db(signal: Vector, length: int, hop: int) -> Vector:
    """Energy is each frame's variance, so that a DC offset does not count."""
    frames = sliding_window_view(signal, length)[::hop]
    power = np.vecdot(frames, frames) / length - (np.vecdot(frames, np.ones(length)) / length) ** 2
    return 10 * np.log10(np.maximum(power, POWER_FLOOR))


def with_deltas(cepstra: Matrix, orders: int) -> Matrix:
    """Append `orders` orders of deltas, by regression over ±2 frames. Edge frames are repeated."""
    columns = [cepstra]
    for _ in range(orders):
        last = columns[-1]
        padded = np.concatenate([last[:1], last[:1], last, last[-1:], last[-1:]])
        columns.append((padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10)
    return np.hstack(columns)


def speech_mask(energy_db: Vector, silence_db: float) -> Mask:
    """Frames within `silence_db` of the 95th percentile; all frames if none is audible."""
    audible = energy_db > SILENT_DB
    if not audible.any():
        return ~audible
    loud = np.percentile(energy_db[energy_db > UNHEARD_DB], 95)
    return audible & (energy_db >= loud - silence_db)


def assemble(
    pieces: Sequence[Matrix], kind: str, *, subtract_mean: bool, silence_db: float | None
) -> Matrix:
    """Join pieces of one session, add deltas, drop silence and normalise the mean or C0."""
    frames = np.concatenate([with_deltas(piece[:, :-1], DELTA_ORDERS[kind]) for piece in pieces])
    if silence_db is not None:
        energy_db = np.concatenate([piece[:, -1] for piece in pieces])
        frames = frames[speech_mask(energy_db, silence_db)]
    if len(frames):
        statics = frames[:, : pieces[0].shape[1] - 1]
        if subtract_mean:
            statics -= statics.mean(axis=0, dtype=np.float64).astype(frames.dtype)
        elif kind == "mfcc":
            statics[:, 0] -= statics[:, 0].max()
    return frames
