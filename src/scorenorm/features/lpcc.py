"""Linear-prediction cepstra (LPCC), the features of Sivakumaran et al."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from scorenorm.arrays import Matrix, Vector
from scorenorm.errors import ScorenormError
from scorenorm.features.frames import POWER_FLOOR, Framing, assemble

NOISE_FLOOR = 1e-9  # relative to a frame's power; keeps the recursion stable on a pure tone


def lpcc(
    samples: ArrayLike,
    rate: int,
    *,
    coefficients: int = 20,
    window_ms: float = 30,
    hop_ms: float = 15,
    preemphasis: float = 0.97,
    subtract_mean: bool = True,
    silence_db: float | None = 30,
) -> Matrix:
    """Linear-prediction cepstra c1 to cN and their deltas: float32, (frames, 2 * coefficients).

    `samples` is mono, (samples,), and `rate` is in Hz. Audio shorter than one window gives no
    frames. Frames over `silence_db` below the 95th percentile of energy are dropped; None keeps
    them all. `subtract_mean` applies cepstral mean subtraction.

    B. S. Atal, "Effectiveness of linear prediction characteristics of the speech wave for
    automatic speaker identification and verification", J. Acoust. Soc. Am. 55(6), 1974.

    >>> lpcc(np.random.default_rng(0).normal(size=16000), 16000).shape
    (65, 40)
    """
    statics = static_lpcc(samples, Framing(rate, window_ms, hop_ms, preemphasis), coefficients)
    return assemble([statics], "lpcc", subtract_mean=subtract_mean, silence_db=silence_db)


def static_lpcc(samples: ArrayLike, framing: Framing, coefficients: int) -> Matrix:
    """c1 to cN of an all-pole model of order N, fitted by the autocorrelation method."""
    window = framing.window
    if not 0 < coefficients < len(window):
        raise ScorenormError(
            f"{coefficients} coefficients do not fit a window of {len(window)} samples. Give the "
            "rate in Hz, and lower `coefficients` or raise `window_ms`."
        )

    def analyse(block: Vector, count: int) -> Matrix:
        lags, predictor, cepstra = np.zeros((3, coefficients + 1, count))
        _autocorrelate(block, window, framing.hop, lags)
        _solve(lags, predictor, cepstra)
        return cepstra[1:].T

    return framing.statics(samples, coefficients, analyse)


@njit(cache=True, fastmath={"reassoc", "contract"})
def _autocorrelate(signal: Vector, window: Vector, hop: int, lags: Matrix) -> None:
    """Fill `lags`, which is (order + 1, frames)."""
    length = len(window)
    # Zero padding gives every lag the same loop length, a multiple of the SIMD width.
    span = (length + 31) // 32 * 32
    frame = np.zeros(span + len(lags))
    for index in range(lags.shape[1]):
        source = signal[index * hop :]
        for n in range(length):
            frame[n] = source[n] * window[n]
        for lag in range(len(lags)):
            shifted = frame[lag:]
            total = 0.0
            for n in range(span):
                total += frame[n] * shifted[n]
            lags[lag, index] = total


@njit(cache=True, error_model="numpy")
def _solve(lags: Matrix, predictor: Matrix, cepstra: Matrix) -> None:
    """Levinson-Durbin, then the cepstral recursion. Frames are the inner loop, for SIMD."""
    count = lags.shape[1]
    error = np.empty(count)
    for f in range(count):
        error[f] = lags[0, f] * (1 + NOISE_FLOOR) + POWER_FLOOR
    previous = cepstra  # scratch space until the predictor is known
    for order in range(1, len(lags)):
        reflection = predictor[order]
        for f in range(count):
            reflection[f] = lags[order, f]
        for k in range(1, order):
            for f in range(count):
                previous[k, f] = predictor[k, f]
                reflection[f] -= predictor[k, f] * lags[order - k, f]
        for f in range(count):
            reflection[f] /= error[f]
            error[f] *= 1 - reflection[f] * reflection[f]
        for k in range(1, order):
            for f in range(count):
                predictor[k, f] -= reflection[f] * previous[order - k, f]
    for n in range(1, len(lags)):
        for f in range(count):
            cepstra[n, f] = predictor[n, f]
        for k in range(1, n):
            for f in range(count):
                cepstra[n, f] += k / n * cepstra[k, f] * predictor[n - k, f]
