"""Group windows into voices. All that depends on the model is fitted on labelled speakers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.store.fitted import Fitted

FEWEST_SPEAKERS = 4  # two in each half
SHRINKAGE = 0.5
# Shares of the way from `near` to the usual similarity within a speaker, and between two. To split
# one speaker costs little, but to merge two gives one of them the other's name.
TO_CUT, TO_APART = 0.25, 0.4
FEW_WINDOWS = 2


@dataclass(frozen=True, eq=False)
class Grouping(Fitted):
    """Two groups' similarity is the mean cosine of their windows, once centred and whitened."""

    mean: Vector
    projection: Matrix
    near: float = 0.0  # a similarity that is as unusual within a speaker as between two
    cut: float = 0.0  # groups merge from here on
    apart: float = 0.0  # one speaker's groups are very rarely less similar than this

    @classmethod
    def fit(cls, vectors: Matrix, speakers: Indices, conditions: Indices) -> Self:
        """Each speaker has several windows of one session, in each of the conditions.

        Whitening within speakers thus removes what a condition adds to all voices. Each half of
        the speakers is compared under the whitening of the other, as new voices will be.
        """
        same, different = [], []
        for half in speakers % 2 == 0, speakers % 2 == 1:
            points = cls(*_whitening(vectors[~half], speakers[~half])).points(vectors[half])
            alike = np.triu(conditions[half, None] == conditions[half], 1)
            cosines, one = points @ points.T, speakers[half, None] == speakers[half]
            same.append(cosines[alike & one])
            different.append(cosines[alike & ~one])
        (high, within), (low, between) = (
            (float(each.mean()), float(each.std()) + 1e-6)
            for each in map(np.concatenate, (same, different))
        )
        near = (high * between + low * within) / (within + between)
        cut, apart = near + TO_CUT * (high - near), near + TO_APART * (low - near)
        return cls(*_whitening(vectors, speakers), near, cut, apart)

    def points(self, vectors: Matrix) -> Matrix:
        points = (vectors - self.mean) @ self.projection
        return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-30)


class Voices:
    """The voices of one channel so far. Windows come in sections, so time grows linearly."""

    def __init__(self, grouping: Grouping) -> None:
        self._near, self._cut = grouping.near, grouping.cut
        self._sums, self._counts = np.zeros((0, grouping.projection.shape[1])), np.zeros(0, int)

    def add(self, points: Matrix) -> Indices:
        """The voice of each of these windows: average linkage, then each group's nearest voice.

        A few windows that make a group of their own, as at a change of speaker, need only be near.
        """
        groups, voices = clusters(points, self._cut), np.empty(len(points), int)
        for group in np.argsort(-np.bincount(groups), kind="stable"):
            own = points[groups == group]
            is_fragment = (len(own) <= FEW_WINDOWS) & (self._counts > FEW_WINDOWS)
            least = np.where(is_fragment, self._near, self._cut)
            similarities = self._sums @ own.mean(axis=0) / self._counts
            if (close := similarities >= least).any():
                voice = int(np.where(close, similarities, -np.inf).argmax())
            else:
                voice, self._counts = len(self._counts), np.append(self._counts, 0)
                self._sums = np.vstack([self._sums, 0 * own[0]])
            self._sums[voice] += own.sum(axis=0)
            self._counts[voice] += len(own)
            voices[groups == group] = voice
        return voices

    @property
    def means(self) -> Matrix:
        return self._sums / self._counts[:, None]


def clusters(points: Matrix, cut: float) -> Indices:
    """From 0. Groups merge while the mean product of their points is at least `cut`."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import, and vectors need none

    if len(points) < 2:
        return np.zeros(len(points), int)
    distances = np.maximum(1 - (points @ points.T)[np.triu_indices(len(points), 1)], 0)
    return fcluster(linkage(distances, "average"), 1 - cut, "distance") - 1


def _whitening(vectors: Matrix, speakers: Indices) -> tuple[Vector, Matrix]:
    residuals = np.array(vectors, np.float64)
    for speaker in np.unique(speakers):
        residuals[speakers == speaker] -= residuals[speakers == speaker].mean(axis=0)
    scale = residuals.std(axis=0)
    scale += 1e-3 * scale.mean() + 1e-30
    scaled = residuals / scale
    values, axes = np.linalg.eigh(scaled.T @ scaled / len(scaled))
    spreads = np.sqrt((1 - SHRINKAGE) * values + SHRINKAGE)
    return vectors.mean(axis=0), axes / spreads / scale[:, None]
