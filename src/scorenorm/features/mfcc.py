"""Mel cepstra, the features of Toledano et al."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from scorenorm.arrays import Matrix, Vector
from scorenorm.errors import ScorenormError
from scorenorm.features.frames import BLOCK, Framing, Statics, assemble

BANDS = 26
BAND_FLOOR = 1e-10  # just under 16-bit rounding noise, so digital silence is no far outlier


def mfcc(
    samples: ArrayLike,
    rate: int,
    *,
    coefficients: int = 13,
    window_ms: float = 25,
    hop_ms: float = 10,
    preemphasis: float = 0.97,
    subtract_mean: bool = False,
    silence_db: float | None = None,
) -> Matrix:
    """Mel cepstra from C0, with first and second deltas: float32, (frames, 3 * coefficients).

    C0 is relative to its peak, unless means are subtracted. Given `silence_db`, frames that far
    under the 95th percentile of energy are dropped. Audio shorter than one window has no frames.

    >>> mfcc(np.zeros(16000), 16000).shape
    (98, 39)
    """
    statics = static_mfcc(samples, rate, coefficients, window_ms, hop_ms, preemphasis)
    return assemble([statics], "mfcc", subtract_mean=subtract_mean, silence_db=silence_db)


def static_mfcc(
    samples: ArrayLike,
    rate: int,
    coefficients: int,
    window_ms: float,
    hop_ms: float,
    preemphasis: float,
) -> Statics:
    """The orthonormal DCT of the natural logarithm of mel band powers."""
    framing = Framing(rate, window_ms, hop_ms, preemphasis)
    if coefficients < 1:
        raise ScorenormError(f"`coefficients` must be at least 1, not {coefficients}.")
    length = len(framing.window)
    size = 1 << (length - 1).bit_length()
    filters, cosines = _transforms(rate, size, coefficients)
    padded = np.zeros((BLOCK, size))

    def analyse(block: Vector, count: int) -> Matrix:
        frames = sliding_window_view(block, length)[:: framing.hop]
        np.multiply(frames, framing.window, out=padded[:count, :length])
        spectrum = np.fft.rfft(padded[:count])
        bands = (spectrum.real**2 + spectrum.imag**2) @ filters
        return np.log(np.maximum(bands, BAND_FLOOR)) @ cosines

    return framing.statics(samples, coefficients, analyse)


@cache
def _transforms(rate: int, size: int, coefficients: int) -> tuple[Matrix, Matrix]:
    """Triangles of height 1 on HTK's mel scale, (bins, bands), and the DCT, (bands, cepstra)."""
    bands = max(BANDS, coefficients)
    edges = 700 * (np.geomspace(1, 1 + rate / 2 / 700, bands + 2) - 1)
    hertz = np.fft.rfftfreq(size, 1 / rate)
    filters = [np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(bands)]
    angles = np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(coefficients))
    cosines = np.sqrt(2 / bands) * np.cos(angles)
    cosines[:, 0] /= np.sqrt(2)
    return np.column_stack(filters), cosines
