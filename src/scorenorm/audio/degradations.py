"""Simulated operating conditions. None delays the speech, so phone labels stay in place."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.audio.codecs import CODECS, through_codec
from scorenorm.audio.conditions import Sound, steps_of

TELEPHONE_HZ = (300, 3400)
FILTER_SECONDS = 0.02  # the band's edges are then about 150 Hz wide
REVERBERATION_SECONDS = (0.3, 0.8)  # RT60: from a living room to a bare meeting room
DIRECT_TO_REVERBERANT_DB = (-3, 6)  # from a few metres away to an arm's length
FIRST_REFLECTION_SECONDS = 0.003


class Degradation(NamedTuple):
    recipe: str
    seed: int
    # The span that is degraded as one, in seconds.
    start: float
    end: float
    sounds: tuple[tuple[Sound, ...], ...] = ()  # for each step


def degrade(
    samples: Vector, rate: int, recipe: str, *, seed: int, sounds: Sequence[Sequence[Vector]] = ()
) -> Vector:
    """Apply in turn each step of a recipe such as `telephone+noise_10db`.

    `sounds` has, for each step, the noises to mix or the impulse response. Without them, noise is
    white and the room is simulated. Shortening is left to the protocol, which knows the tests.
    """
    random = np.random.default_rng(seed)
    for step, own in zip_longest(steps_of(recipe), sounds):
        if step.kind == "telephone":
            samples = _telephone_band(samples, rate)
        elif step.kind == "reverb":
            samples = _reverberated(samples, own[0] if own else room_response(rate, random))
        elif step.kind in CODECS:
            samples = through_codec(samples, rate, step.kind, float(step.number or 0))
        elif step.kind != "first":
            assert own or step.kind == "noise", "babble is drawn with its row"
            count = len(samples)
            noise = _mixture(own, count, random) if own else random.standard_normal(count)
            samples = samples + _level(samples) * 10 ** (-float(step.number) / 20) * noise
    return samples.astype(np.float32)


def room_response(rate: int, random: np.random.Generator) -> Vector:
    """The direct sound, then white noise that decays exponentially: Polack's statistical model."""
    seconds, ratio_db = (
        random.uniform(*r) for r in (REVERBERATION_SECONDS, DIRECT_TO_REVERBERANT_DB)
    )
    times = np.arange(round(seconds * rate)) / rate
    response = random.standard_normal(len(times)) * 10 ** (-3 * times / seconds)
    response[times < FIRST_REFLECTION_SECONDS] = 0
    response[0] = np.linalg.norm(response) * 10 ** (ratio_db / 20)
    return response


def _level(samples: Vector) -> float:
    return np.sqrt(np.mean(np.square(samples, dtype=np.float64)))


def _at_level(samples: Vector, level: float) -> Vector:
    return samples * (level / (_level(samples) or 1))


def _mixture(sounds: Sequence[Vector], count: int, random: np.random.Generator) -> Vector:
    """Equally loud loops from random starts, with a level of 1 in all."""
    mixture = np.zeros(count)
    for sound in sounds:
        # Drawn by energy, so that the excerpt never falls into a silence.
        energy = np.cumsum(np.square(sound, dtype=np.float64))
        within = np.searchsorted(energy, random.uniform(0, energy[-1]))
        start = within - random.integers(count)
        mixture += _at_level(sound[np.arange(start, start + count) % len(sound)], 1)
    return _at_level(mixture, 1)


def _reverberated(samples: Vector, response: Vector) -> Vector:
    """At the same level, with the response's peak in the place of the original."""
    from scipy.signal import oaconvolve  # slow to import, and most jobs degrade nothing

    delay = np.abs(response).argmax()
    return _at_level(oaconvolve(samples, response)[delay : delay + len(samples)], _level(samples))


def _telephone_band(samples: Vector, rate: int) -> Vector:
    """A linear-phase FIR band-pass."""
    from scipy.signal import convolve, firwin

    length = 2 * round(FILTER_SECONDS * rate / 2) + 1
    edges = [hertz for hertz in TELEPHONE_HZ if hertz < rate / 2]
    taps = firwin(length, edges, pass_zero=False, scale=False, fs=rate)
    return convolve(samples, taps.astype(np.float32), "same", "direct")
