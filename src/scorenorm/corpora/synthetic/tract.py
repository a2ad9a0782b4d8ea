"""A formant synthesiser: a glottal source and noise, filtered by resonators."""

import math

import numpy as np
from numba import njit

from scorenorm.arrays import Indices, Matrix, Vector

RATE = 16000
STEP = 80  # samples between updates of the resonators
_BANDWIDTHS = (70.0, 100.0, 150.0, 220.0, 300.0, 400.0, 500.0, 600.0)
_FORMANTS = len(_BANDWIDTHS)
_TONGUE_SPEED, _SOURCE_SPEED = 0.22, 0.65  # fraction of the way to the target, per step
_ANTICIPATION = 3  # steps by which the tongue leaves early for the next gesture


@njit(cache=True, inline="always")
def _white(state: np.uint64) -> tuple[np.uint64, float]:
    """The next state of a congruential generator, and a uniform sample of unit variance."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, np.int64(state) * (math.sqrt(3) / 2.0**63)


@njit(cache=True, inline="always")
def _poles(hz: float, bandwidth: float) -> tuple[float, float]:
    radius = math.exp(-math.pi * bandwidth / RATE)
    return 2 * radius * math.cos(2 * math.pi * hz / RATE), -radius * radius


@njit(cache=True, fastmath=True)
def articulate(
    targets: Matrix, steps: Indices, pitch: Vector, f4: float, tilt: float, seed: int
) -> Vector:
    """Move through the rows of `targets`, whose columns are those of `phones.TARGETS`.

    Each row lasts its `steps`. `pitch` has a value in Hz for each step. `tilt` is the pole of a
    low-pass filter on the glottal pulses.
    """
    samples = np.empty(len(pitch) * STEP)
    now = targets[0].copy()
    gains, a1, a2 = np.empty(_FORMANTS), np.empty(_FORMANTS), np.empty(_FORMANTS)
    y1, y2 = np.zeros(_FORMANTS), np.zeros(_FORMANTS)
    for k in range(3, _FORMANTS):
        # Spaced as in a uniform tube. A formant near the Nyquist frequency is damped away.
        hz = f4 * (2 * k + 1) / 7
        a1[k], a2[k] = _poles(min(hz, RATE / 2), _BANDWIDTHS[k] * math.exp(max(0, hz - 7500) / 300))
    state = np.uint64(seed)
    phase = carried = flow = tilted = hiss1 = hiss2 = 0.0
    step = 0
    for row in range(len(targets)):
        for left in range(steps[row], 0, -1):
            ahead = min(row + 1, len(targets) - 1) if left <= _ANTICIPATION else row
            for k in range(3):
                now[k] += _TONGUE_SPEED * (targets[ahead, k] - now[k])
            for k in range(3, len(now)):
                now[k] += _SOURCE_SPEED * (targets[row, k] - now[k])
            hiss_hz, voicing, aspiration, hiss, damping = now[3], now[4], now[5], now[6], now[7]
            for k in range(3):
                a1[k], a2[k] = _poles(now[k], _BANDWIDTHS[k] * damping)
            for k in range(_FORMANTS):
                gains[k] = 1 - a1[k] - a2[k]
            h1, h2 = _poles(hiss_hz, 0.3 * hiss_hz)
            advance = pitch[step] / RATE
            for at in range(step * STEP, (step + 1) * STEP):
                phase += advance
                pulse, carried = carried - advance, 0.0  # minus its mean
                if phase >= 1:
                    phase -= 1
                    # A pulse falls between two samples; rounding would make the voice rough.
                    pulse += phase / advance
                    carried = 1 - phase / advance
                state, noise = _white(state)
                flow = 0.95 * flow + pulse
                tilted = tilt * tilted + (1 - tilt) * flow
                value = voicing * tilted + 0.05 * aspiration * noise
                # Highest first: the high resonators would amplify a low one's step into a click.
                for k in range(_FORMANTS - 1, -1, -1):
                    value = gains[k] * value + a1[k] * y1[k] + a2[k] * y2[k]
                    y2[k], y1[k] = y1[k], value
                frication = 0.05 * hiss * noise + h1 * hiss1 + h2 * hiss2
                samples[at] = value + frication - hiss2
                hiss2, hiss1 = hiss1, frication
            step += 1
    return samples


@njit(cache=True)
def white_noise(count: int, seed: int) -> Vector:
    noise, state = np.empty(count), np.uint64(seed)
    for at in range(count):
        state, noise[at] = _white(state)
    return noise
