"""Simulated operating conditions, so that clean speech can stand in for broadcast audio."""

import numpy as np

from scorenorm.arrays import Vector

TELEPHONE_HZ = (300, 3400)
FILTER_SECONDS = 0.02  # the band's edges are then about 150 Hz wide


def degrade(samples: Vector, rate: int, recipe: str, *, seed: int) -> Vector:
    """Apply in turn each step of a recipe such as `telephone+noise_10db`."""
    random = np.random.default_rng(seed)
    for step in recipe.split("+"):
        if step == "telephone":
            samples = _telephone_band(samples, rate)
        else:
            snr_db = float(step.removeprefix("noise_").removesuffix("db"))
            level = np.sqrt(np.mean(np.square(samples, dtype=np.float64))) * 10 ** (-snr_db / 20)
            samples = samples + level * random.standard_normal(len(samples))
    return samples.astype(np.float32)


def _telephone_band(samples: Vector, rate: int) -> Vector:
    """A windowed-sinc band-pass with no delay, so that phone labels stay in place."""
    reach = round(FILTER_SECONDS * rate / 2)
    taps = np.arange(-reach, reach + 1)
    low, high = (min(1, 2 * hertz / rate) for hertz in TELEPHONE_HZ)
    kernel = (high * np.sinc(high * taps) - low * np.sinc(low * taps)) * np.hamming(len(taps))
    return np.convolve(samples, kernel.astype(np.float32))[reach : reach + len(samples)]
