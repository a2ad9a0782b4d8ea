"""What tells speech from other sound, measured every 0.1 s. No cue depends on the gain.

A voice's harmonics glide together, and its loudness and formants move with each syllable. The
partials of tones and notes stay in place, and noise has none. An edit here needs the weights to be
fitted again, by benchmarks/fit_speech.py.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct, rfft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from scorenorm.arrays import Matrix, Vector
from scorenorm.audio.blocks import Samples

RATE = 8000
HOP = 160  # samples between frames
FRAMES_PER_STEP = 5
CONTEXT_STEPS = 22  # no cue depends on audio that is further away

_WINDOW = np.pad(np.hanning(384), 64).astype(np.float32)
_BINS = slice(8, 232)  # 125 to 3,600 Hz, most of which a telephone passes
_HZ = np.fft.rfftfreq(len(_WINDOW), 1 / RATE)[_BINS].astype(np.float32)
_ZONES = (slice(0, 48), slice(48, 120), slice(120, None))  # parted at 875 and 2,000 Hz
_BAND_STARTS = np.searchsorted(_HZ, np.geomspace(125 + 500, 3600 + 500, 17)[:-1] - 501)
_COMBS = np.cos(2 * np.pi * _HZ[:120, None] / np.geomspace(70, 480, 192)).astype(np.float32)
_FLOOR = 1e-4  # the magnitude of noise at -100 dB
_TINY = 1e-12


def speech_cues(samples: Samples, hop: int = HOP) -> Matrix:
    """(steps, cues) of samples at 8 kHz: means around each step, before it and after it.

    A shorter `hop` makes the same sound seem slower, which gives the fit more kinds of speech.
    """
    magnitude = _magnitudes(samples, hop)
    power = magnitude**2
    level = 10 * np.log10(power.sum(axis=1))
    peak = maximum_filter1d(level, 51, mode="nearest")
    below = level - peak
    # What was not there 0.1 s before or after: a voice, without the notes behind it.
    lasting = np.maximum(_later(magnitude, -5), _later(magnitude, 5))
    passing = np.maximum(magnitude - lasting, 0)
    fine = _fine_structure(magnitude)
    of_sound = [
        *_stability(fine),
        *_glides(fine),
        *_pitch(fine),
        *_pitch(_fine_structure(passing[:, : len(_COMBS)])),
        *_modulation(power, peak),
        *(_dot(passing[:, zone], passing[:, zone]) / power[:, zone].sum(axis=1) for zone in _ZONES),
        np.sqrt(power.max(axis=1) / power.sum(axis=1)),
    ]
    loudness = 10 ** (below / 30)  # loud frames count most, so that the background counts little
    weighted = _by_step(np.column_stack(of_sound) * loudness[:, None])
    plain = _by_step(np.column_stack([loudness, *(below > -db for db in (3, 8, 15, 30))]))
    pools = []
    for size, origin in ((5, 0), (11, 5), (11, -5)):
        sums, shares = (
            uniform_filter1d(each, size, axis=0, mode="constant", origin=origin)
            for each in (weighted, plain)
        )
        pools += [sums / (shares[:, :1] + 0.01), shares]
    return np.hstack(pools)


def _magnitudes(samples: Samples, hop: int) -> Matrix:
    """(frames, bins), for a whole number of steps. The bass is turned down."""
    frames = -(-len(samples) // (hop * FRAMES_PER_STEP)) * FRAMES_PER_STEP
    padded = np.pad(samples, ((len(_WINDOW) - hop) // 2, len(_WINDOW) + hop * FRAMES_PER_STEP))
    windowed = sliding_window_view(padded, len(_WINDOW))[::hop][:frames] * _WINDOW
    return np.abs(rfft(windowed)[:, _BINS]) * np.sqrt(_HZ / 1000) + _FLOOR


def _fine_structure(magnitude: Matrix) -> Matrix:
    compressed = np.sqrt(magnitude)
    return compressed - uniform_filter1d(compressed, 19, axis=1)


def _stability(fine: Matrix) -> Iterator[Vector]:
    """The correlation of the partials with those 20 to 300 ms away."""
    for zone in _ZONES:
        unit = _unit(fine[:, zone])
        for lag in (1, 2, 4, 8, 15):
            correlation = np.zeros(len(unit), np.float32)
            correlation[lag // 2 : lag // 2 - lag] = _dot(unit[lag:], unit[:-lag])
            yield correlation
            if lag in (2, 4):
                yield np.maximum(correlation, 0) ** 3


def _glides(fine: Matrix) -> Iterator[Vector]:
    """How much of the change is all partials moving one way, and whether it swings as vibrato."""
    following = _later(fine, 1)
    change, between = (following - fine)[:, 1:-1], following + fine
    slope = (between[:, 2:] - between[:, :-2]) * _HZ[1:-1]
    low, middle, high = (_cosine(change[:, zone], slope[:, zone]) for zone in _ZONES)
    yield from (low**2, middle**2, high**2, low * middle, middle * high)
    both = (low + middle) / 2
    yield both
    yield from (both * _later(both, lag) for lag in (1, 2, 4, 9))


def _pitch(fine: Matrix) -> Iterator[Vector]:
    """How well one series of harmonics fits, and how its pitch moves, in steps of 1 %."""
    fits = _unit(fine[:, : len(_COMBS)]) @ _COMBS
    pitch, fit = fits.argmax(axis=1), (fits.max(axis=1) / 6) ** 2
    yield from (fit, fit**2, fit * (pitch < 64), fit * (pitch > 150))
    for lag in (2, 4):
        moved, both = np.abs(_later(pitch, lag) - pitch), np.minimum(fit, _later(fit, lag))
        yield both * (moved == 0)
        yield both * (moved == 1)
        yield both * ((moved > 1) & (moved <= 5))
        yield both * ((moved > 5) & (moved <= 8 * lag))


def _modulation(power: Matrix, peak: Vector) -> Iterator[Vector]:
    """How far the level and the spectrum's outline move, at three speeds, and how sounds start."""
    floor = 10 ** (peak[:, None] / 10 - 4.5)
    bands = np.log10(np.add.reduceat(power, _BAND_STARTS, axis=1) + floor)
    smooth = [bands, *(uniform_filter1d(bands, n, axis=0, mode="nearest") for n in (3, 7, 23))]
    for faster, slower in pairwise(smooth):
        moving = dct(faster - slower, norm="ortho") ** 2
        yield from np.sqrt(np.add.reduceat(moving, [0, 1, 3, 8], axis=1)).T
    rise = np.diff(smooth[1], axis=0, prepend=smooth[1][:1])
    for part in (rise[:, :8].mean(axis=1), rise[:, 8:].mean(axis=1)):
        yield np.sqrt(np.maximum(part, 0))
        yield np.sqrt(np.maximum(-part, 0))
    # Formants slide from band to band, and notes jump.
    outline = _unit(rise - rise.mean(axis=1, keepdims=True))
    yield _dot(outline, _later(outline, 2))
    yield _dot(outline[:, 1:], outline[:, :-1])


def _later(values: Matrix, frames: int) -> Matrix:
    """Each frame's value so many frames later, or zero beyond the audio."""
    zeros = np.zeros_like(values[: abs(frames)])
    return np.concatenate([values[frames:], zeros] if frames > 0 else [zeros, values[:frames]])


def _dot(first: Matrix, second: Matrix) -> Vector:
    return np.einsum("ij,ij->i", first, second)


def _cosine(first: Matrix, second: Matrix) -> Vector:
    return _dot(first, second) / np.sqrt(_dot(first, first) * _dot(second, second) + _TINY)


def _unit(rows: Matrix) -> Matrix:
    return rows / np.sqrt(_dot(rows, rows) + _TINY)[:, None]


def _by_step(values: Matrix) -> Matrix:
    return values.reshape(-1, FRAMES_PER_STEP, values.shape[1]).mean(axis=1, dtype=np.float64)
