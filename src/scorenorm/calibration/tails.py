"""The score that strangers pass at a low rate, where the data hardly reaches that far."""

from statistics import NormalDist

import numpy as np

from scorenorm.arrays import Vector

FEWEST_BEYOND = 20  # scores above a quantile that is read from the data itself


def upper_deviate(rate: float) -> float:
    """The standard normal deviate that is exceeded at this rate."""
    return -NormalDist().inv_cdf(rate)


def for_few(deviate: float, count: float) -> float:
    """The deviate of a new score whose mean and deviation come from `count` others.

    The first term of the expansion of Student's prediction limit.
    """
    return deviate * (1 + (deviate**2 + 3) / (4 * count))


def tail_line(scores: Vector) -> tuple[float, float]:
    """The mean and deviation of a normal distribution that continues the scores' upper tail."""
    far = min(FEWEST_BEYOND / len(scores), 0.1)
    near = min(20 * far, 0.5)
    low, high = np.quantile(scores, [1 - near, 1 - far]).tolist()
    slope = (high - low) / (upper_deviate(far) - upper_deviate(near))
    return high - slope * upper_deviate(far), slope


def tail_quantile(scores: Vector, rate: float) -> float:
    if rate >= min(FEWEST_BEYOND / len(scores), 0.1):
        return float(np.quantile(scores, 1 - rate))
    mean, deviation = tail_line(scores)
    return mean + deviation * upper_deviate(rate)


def gumbel_quantile(maxima: Vector, rate: float) -> float:
    """Of a Gumbel distribution through the median and the upper decile, so outliers do not count.

    Its tail is heavier than that of the best of any number of normal scores.
    """
    low, high = np.quantile(maxima, [0.5, 0.9])
    at_low, at_high, wanted = -np.log(-np.log([0.5, 0.9, 1 - rate]))
    return float(low + (high - low) * (wanted - at_low) / (at_high - at_low))
