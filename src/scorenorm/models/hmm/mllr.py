"""Maximum-likelihood linear regression of the means, over a tree of regression classes.

Leggetter and Woodland's row-by-row solution for diagonal covariances. Silence is not adapted.
"""

from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix
from scorenorm.models.hmm.phones import SPEECH_STATES, PhoneModels

RIDGE = 1e-6  # keeps the identity in directions that the enrolment speech does not determine


class Transforms(NamedTuple):
    """A mean μ of class c becomes `matrices[of_class[c]] @ (1, μ)`."""

    matrices: Matrix  # (transforms, dimensions, 1 + dimensions)
    of_class: Indices  # (classes,)


class RegressionTree:
    """Regression classes of speech Gaussians, made by repeatedly splitting the widest class."""

    def __init__(self, prior: PhoneModels, classes: int) -> None:
        self._prior = prior
        means = _speech(prior.means)
        self._extended = np.column_stack([np.ones(len(means)), means])
        points = means / np.sqrt(_speech(prior.variances).mean(axis=0))
        self.members = [np.arange(len(means))]  # by node; the root is node 0
        self.parents = [0]
        scatter = {0: _scatter(points)}
        while len(scatter) < classes and max(scatter.values()) > 1e-9:
            node = max(scatter, key=scatter.__getitem__)
            del scatter[node]
            side = _bisect(points[self.members[node]])
            for part in (self.members[node][side], self.members[node][~side]):
                scatter[len(self.members)] = _scatter(points[part])
                self.members.append(part)
                self.parents.append(node)
        self.leaves = list(scatter)

    def estimate(
        self, counts: Matrix, offsets: Matrix, *, class_frames: float, shrinkage: float = 0
    ) -> Transforms:
        """The transforms that best explain the frames' summed `offsets` from the prior's means.

        A class backs off to its parent if it saw fewer than `class_frames` frames, or fewer
        Gaussians than a row has unknowns. `shrinkage` adds that many pseudo-frames, spread
        over all speech Gaussians and lying on their means.
        """
        counts, offsets = _speech(counts), _speech(offsets)
        weights = counts + shrinkage / SPEECH_STATES * _speech(self._prior.weights)

        def supported(node: int) -> int:
            seen = counts[self.members[node]]
            determined = np.count_nonzero(seen > 0.1) >= self._extended.shape[1]
            enough = node == 0 or (determined and seen.sum() >= class_frames)
            return node if enough else supported(self.parents[node])

        nodes, of_class = np.unique([supported(leaf) for leaf in self.leaves], return_inverse=True)
        matrices = [self._solve(self.members[node], weights, offsets) for node in nodes]
        return Transforms(np.array(matrices), of_class)

    def apply(self, transforms: Transforms) -> Matrix:
        """The adapted means of all states."""
        means = self._prior.means.copy()
        for leaf, index in zip(self.leaves, transforms.of_class, strict=True):
            members = self.members[leaf]
            _speech(means)[members] = self._extended[members] @ transforms.matrices[index].T
        return means

    def _solve(self, members: Indices, weights: Matrix, offsets: Matrix) -> Matrix:
        # Solved for the difference from the identity, on standardised means.
        centre, scale = self._extended[:, 1:].mean(axis=0), self._extended[:, 1:].std(axis=0)
        standardise = np.diag([1, *(1 / np.maximum(scale, 1e-6))])
        standardise[0, 1:] = -centre * standardise.diagonal()[1:]
        members = members[weights[members] > 0]
        inputs = self._extended[members] @ standardise
        precisions = 1 / _speech(self._prior.variances)[members]
        weighted = weights[members, None] * precisions
        grams = np.array([(inputs.T * column) @ inputs for column in weighted.T])
        grams += RIDGE * np.maximum(grams[:, :1, :1], 1e-12) * np.eye(len(standardise))
        moments = (offsets[members] * precisions).T @ inputs
        change = np.linalg.solve(grams, moments[..., None])[..., 0] @ standardise.T
        return change + np.eye(len(change), len(standardise), k=1)


def _speech(values: Matrix) -> Matrix:
    """A view with one row per speech Gaussian."""
    return values[:SPEECH_STATES].reshape(-1, *values.shape[2:])


def _scatter(points: Matrix) -> float:
    return float(np.square(points - points.mean(axis=0)).sum())


def _bisect(points: Matrix) -> Mask:
    """k-means with k = 2, started from a split along the principal axis."""
    centred = points - points.mean(axis=0)
    side = centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, -1] > 0
    for _ in range(10):
        one, other = centred[side].mean(axis=0), centred[~side].mean(axis=0)
        side = (centred - (one + other) / 2) @ (one - other) > 0
    return side
