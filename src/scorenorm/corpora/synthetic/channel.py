"""A session's microphone, room and line."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.signal import butter, sosfilt

from scorenorm.arrays import Matrix, Vector
from scorenorm.corpora.synthetic.tract import RATE, white_noise

_LEVEL = 0.04  # root mean square, which leaves room for the peaks


class Condition(NamedTuple):
    snr_db: tuple[float, float]
    colour_db: float  # standard deviation of the peaks and dips in the frequency response
    band_hz: tuple[float, float] | None = None


CLEAN = Condition(snr_db=(36, 44), colour_db=2)
TELEPHONE = Condition(snr_db=(34, 42), colour_db=3, band_hz=(300, 3400))
DEGRADED = Condition(snr_db=(29, 35), colour_db=4)
OFFICE = Condition(snr_db=(24, 34), colour_db=3.5)


@dataclass(frozen=True)
class Channel:
    sections: Matrix  # second-order filter sections, as scipy lays them out
    snr_db: float

    @classmethod
    def draw(cls, condition: Condition, rng: np.random.Generator) -> Self:
        sections = [
            _peak(hz * rng.uniform(0.7, 1.4), rng.normal(0, condition.colour_db))
            for hz in (400, 1300, 3500)
        ]
        if condition.band_hz:
            low, high = condition.band_hz
            sections.append(butter(4, low, "highpass", fs=RATE, output="sos"))
            sections.append(butter(8, high, "lowpass", fs=RATE, output="sos"))
        return cls(np.vstack(sections), rng.uniform(*condition.snr_db))

    def record(self, speech: Vector, rng: np.random.Generator) -> Vector:
        noise_level = _rms(speech) * 10 ** (-self.snr_db / 20)
        noise = noise_level * white_noise(len(speech), rng.integers(2**63))
        recorded = sosfilt(self.sections, speech + noise)
        return recorded * (_LEVEL / _rms(recorded))


def _rms(samples: Vector) -> float:
    # Not a BLAS product, whose rounding varies with the number of threads.
    return math.sqrt(np.einsum("i,i", samples, samples) / len(samples))


def _peak(hz: float, db: float) -> Vector:
    """One section of a peaking equaliser."""
    angle, gain = 2 * math.pi * hz / RATE, 10 ** (db / 40)
    width, middle = math.sin(angle) / 2, -2 * math.cos(angle)
    numerator = 1 + width * gain, middle, 1 - width * gain
    return np.array([*numerator, 1 + width / gain, middle, 1 - width / gain]) / (1 + width / gain)
