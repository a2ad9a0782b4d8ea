"""Simulated operating conditions, so that clean speech can stand in for broadcast audio."""

from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Vector

TELEPHONE_HZ = (300, 3400)
FILTER_SECONDS = 0.02  # the band's edges are then about 150 Hz wide


class Degradation(NamedTuple):
    recipe: str
    seed: int
    # The span that is degraded as one, in seconds.
    start: float
    end: float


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
    """A linear-phase FIR band-pass without delay, so that phone labels stay in place."""
    from scipy.signal import convolve, firwin  # slow to import, and most jobs degrade nothing

    length = 2 * round(FILTER_SECONDS * rate / 2) + 1
    edges = [hertz for hertz in TELEPHONE_HZ if hertz < rate / 2]
    taps = firwin(length, edges, pass_zero=False, scale=False, fs=rate)
    return convolve(samples, taps.astype(np.float32), "same", "direct")
