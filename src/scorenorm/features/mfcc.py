"""Mel-frequency cepstra (MFCC), the features of Toledano et al."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from scorenorm.arrays import Matrix, Vector
from scorenorm.errors import ScorenormError
from scorenorm.features.frames import BLOCK, Framing, assemble

BANDS = 26
BAND_FLOOR = 1e-10  # just under 16-bit rounding noise, so digital silence is not an outlier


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
    """Mel cepstra from C0, with deltas and double deltas: float32, (frames, 3 * coefficients).

    `samples` is mono, (samples,), and `rate` is in Hz. The options are those of `lpcc`. Without
    `subtract_mean`, C0 is relative to its peak. There are at least 26 bands, on HTK's mel scale.

    S. Davis and P. Mermelstein, "Comparison of parametric representations for monosyllabic word
    recognition in continuously spoken sentences", IEEE Trans. ASSP 28(4), 1980.

    >>> mfcc(np.random.default_rng(0).normal(size=16000), 16000).shape
    (98, 39)
    """
    statics = static_mfcc(samples, Framing(rate, window_ms, hop_ms, preemphasis), coefficients)
    return assemble([statics], "mfcc", subtract_mean=subtract_mean, silence_db=silence_db)


def static_mfcc(samples: ArrayLike, framing: Framing, coefficients: int) -> Matrix:
    """The orthonormal DCT of the natural logarithm of mel band powers."""
    from scipy.fft import dct

    if coefficients < 1:
        raise ScorenormError(f"`coefficients` must be at least 1, not {coefficients}.")
    length = len(framing.window)
    size = 1 << (length - 1).bit_length()
    filters = _mel_filters(framing.rate, size, max(BANDS, coefficients))
    padded = np.zeros((BLOCK, size))

    def analyse(block: Vector, count: int) -> Matrix:
        frames = sliding_window_view(block, length)[:: framing.hop]
        np.multiply(frames, framing.window, out=padded[:count, :length])
        spectrum = np.fft.rfft(padded[:count])
        bands = (spectrum.real**2 + spectrum.imag**2) @ filters.T
        return dct(np.log(np.maximum(bands, BAND_FLOOR)), norm="ortho")[:, :coefficients]

    return framing.statics(samples, coefficients, analyse)


@cache
def _mel_filters(rate: int, size: int, bands: int) -> Matrix:
    from librosa.filters import mel  # takes seconds to import, which LPCC jobs are spared

    return mel(sr=rate, n_fft=size, n_mels=bands, htk=True, norm=None, dtype=np.float64)
