"""Whether a batch of calls is unlike a bundle's sample. One call does not show it.

Calls from a new channel all lean one way, so even those of different people are alike.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Matrix
from scorenorm.systems.scorer import Call

FEWEST_CALLS = 20
MOST_CALLS = 256  # of a batch
MOST_KNOWN = 1500  # of the sample
MAIN_DIRECTIONS = 2  # of the sample, such as gender, along which a batch may lie anywhere in range
# How far the lower quartile of the calls' similarities may lie above the sample's, in its
# interquartile ranges. A low quantile is of different people even if the batch has only a few.
FARTHEST = 0.6


def profile_of(call: Call) -> Matrix:
    """A vector as it is, or the moments of frames."""
    frames = call.values
    return frames[0] if len(frames) == 1 else np.append(frames.mean(axis=0), frames.std(axis=0))


class KnownCalls(NamedTuple):
    centre: Matrix
    unit: Matrix
    directions: Matrix  # orthonormal rows, along which the sample itself varies most
    ranges: Matrix  # (2, directions)
    highest: float  # of the lower quartile of similarities
    one_voice: float  # the median distance below which calls may all be one person's

    @classmethod
    def fit(
        cls, calls: Sequence[Call], speakers: NDArray[np.str_], conditions: NDArray[np.str_]
    ) -> Self | None:
        if len(calls) < FEWEST_CALLS:
            return None
        values = np.array([profile_of(call) for call in calls], np.float64)
        centre, unit = values.mean(axis=0), np.ones(values.shape[1])
        if len(calls[0].values) > 1:
            unit = np.maximum(values.std(axis=0), 1e-3)
        values = (values - centre) / unit
        means = np.array(
            [values[conditions == each].mean(axis=0) for each in np.unique(conditions)]
        )
        within = values - means[np.unique(conditions, return_inverse=True)[1]]
        main = np.linalg.eigh(within.T @ within)[1][:, ::-1][:, :MAIN_DIRECTIONS].T
        most = values.shape[1] // 4  # leaves room to see a drift in
        directions = np.linalg.qr(np.vstack([main, means[1:] - means[0]])[:most].T)[0].T
        along, others = values @ directions.T, speakers[:, None] != speakers
        if not others.any():
            return None
        low, high = np.quantile(_similarities(values, directions)[others], [0.25, 0.75])
        same = ~others & (conditions[:, None] == conditions) & ~np.eye(len(values), dtype=bool)
        one_voice = np.quantile(_distances(values)[same], 0.75) if same.any() else 0
        ranges = np.array([along.min(axis=0), along.max(axis=0)])
        return cls(centre, unit, directions, ranges, low + FARTHEST * (high - low), one_voice)

    def are_unlike(self, profiles: Matrix) -> bool:
        if len(profiles) < FEWEST_CALLS:
            return False
        values = (profiles - self.centre) / self.unit
        pairs = np.triu_indices(len(values), 1)
        if np.median(_distances(values)[pairs]) <= self.one_voice:
            return False
        along = np.median(values @ self.directions.T, axis=0)
        alike = np.quantile(_similarities(values, self.directions)[pairs], 0.25)
        return bool(alike > self.highest or (along != along.clip(*self.ranges)).any())


class Thinned:
    """Keeps the profiles of at most `MOST_CALLS` calls, at even steps through any number."""

    def __init__(self) -> None:
        self.profiles, self.count, self._step = list[Matrix](), 0, 1

    def add(self, call: Call) -> None:
        if self.count % self._step == 0:
            self.profiles.append(profile_of(call))
        self.count += 1
        if len(self.profiles) > MOST_CALLS:
            self.profiles, self._step = self.profiles[::2], 2 * self._step


def _similarities(values: Matrix, directions: Matrix) -> Matrix:
    rest = values - values @ directions.T @ directions
    rest /= np.maximum(np.linalg.norm(rest, axis=1, keepdims=True), 1e-12)
    return rest @ rest.T


def _distances(values: Matrix) -> Matrix:
    squares = np.vecdot(values, values)
    return squares[:, None] + squares - 2 * values @ values.T
