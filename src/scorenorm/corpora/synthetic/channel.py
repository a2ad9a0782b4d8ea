"""A session's microphone, room and line."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.corpora.synthetic.tract import RATE, transmit

_LEVEL = 0.04  # root mean square, which leaves room for the peaks
_Biquad = tuple[float, float, float, float, float]


class Condition(NamedTuple):
    snr_db: tuple[float, float]
    colour_db: float  # deviation of the peaks and dips in the response
    band_hz: tuple[float, float] | None = None


CLEAN = Condition(snr_db=(36, 44), colour_db=2)
TELEPHONE = Condition(snr_db=(34, 42), colour_db=3, band_hz=(300, 3400))
DEGRADED = Condition(snr_db=(29, 35), colour_db=4)
OFFICE = Condition(snr_db=(24, 34), colour_db=3.5)


@dataclass(frozen=True)
class Channel:
    biquads: Matrix
    snr_db: float

    @classmethod
    def draw(cls, condition: Condition, rng: np.random.Generator) -> Self:
        biquads = [
            _peak(hz * rng.uniform(0.7, 1.4), rng.normal(0, condition.colour_db))
            for hz in (400, 1300, 3500)
        ]
        if condition.band_hz:
            low, high = condition.band_hz
            biquads += _butterworth(low, 4, high_pass=True) + _butterworth(high, 8, high_pass=False)
        return cls(np.array(biquads), rng.uniform(*condition.snr_db))

    def record(self, speech: Vector, rng: np.random.Generator) -> Vector:
        noise_level = _rms(speech) * 10 ** (-self.snr_db / 20)
        heard = transmit(speech, noise_level, self.biquads, rng.integers(2**63))
        heard *= _LEVEL / _rms(heard)
        return heard


def _rms(samples: Vector) -> float:
    # Not a BLAS product, whose rounding varies with the number of threads.
    return math.sqrt(np.einsum("i,i", samples, samples) / len(samples))


def _peak(hz: float, db: float) -> _Biquad:
    angle, gain = 2 * math.pi * hz / RATE, 10 ** (db / 40)
    width, middle = math.sin(angle) / 2, -2 * math.cos(angle)
    a0 = 1 + width / gain
    return (1 + width * gain) / a0, middle / a0, (1 - width * gain) / a0, middle / a0, 2 / a0 - 1


def _butterworth(hz: float, order: int, *, high_pass: bool) -> list[_Biquad]:
    """As scipy.signal.butter, whose import takes longer than synthesising the demo's speech."""
    angle, sign = 2 * math.pi * hz / RATE, -1 if high_pass else 1
    sections = []
    for pole in range(1, order, 2):
        a0 = 1 + math.sin(angle) * math.cos(math.pi * pole / (2 * order))
        b0 = (1 - sign * math.cos(angle)) / (2 * a0)
        sections.append((b0, 2 * sign * b0, b0, -2 * math.cos(angle) / a0, 2 / a0 - 1))
    return sections
