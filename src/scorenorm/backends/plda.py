"""LDA, length normalisation and two-covariance PLDA, as in Kaldi's x-vector recipes.

Ioffe (2006), "Probabilistic Linear Discriminant Analysis", ECCV.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.backends.base import Backend, to_unit_length
from scorenorm.backends.scatter import Scatter, mean_of
from scorenorm.errors import ScorenormError

LDA_DIM = 150
EM_STEPS = 10
WITHIN_SHARE = 0.75  # of the variance that adaptation adds; the rest is between speakers


@dataclass(frozen=True, eq=False)
class Plda(Backend):
    """A transformed vector is the unit vector after LDA, followed by its count of utterances."""

    options = ("lda_dim", "shrinkage")

    mean: Vector
    lda: Matrix  # (D, dimensions + 1); the last column is an offset
    centre: Vector  # of the vectors after LDA, at length sqrt(D)
    basis: Matrix  # (D, D); in it, the within-speaker covariance is the identity
    psi: Vector  # and the between-speaker covariance is this diagonal

    @classmethod
    def fit(
        cls,
        vectors: Matrix,
        speakers: Indices,
        *,
        lda_dim: int | None = None,
        shrinkage: float | None = None,
    ) -> Self:
        mean = mean_of(vectors)
        lda = _lda(Scatter.of(vectors, speakers, lambda block: block - mean), lda_dim, shrinkage)
        scatter = Scatter.of(vectors, speakers, partial(_projected, mean=mean, lda=lda))
        return cls(mean, lda, scatter.means.mean(axis=0), *_two_covariances(scatter))

    def adapted(self, vectors: Matrix) -> Self:
        """Move to the mean of unlabelled vectors, and widen wherever they vary more than it."""
        projected = _projected(vectors, self.mean, self.lda).astype(np.float64)
        if not np.isfinite(projected).all():
            raise ScorenormError("some vectors equal their mean, or overflow. Check them.")
        offsets = (projected - self.centre) @ self.basis.T
        spread = np.sqrt(1 + self.psi)
        offsets /= spread  # the model's total covariance is now the identity
        variances, axes = np.linalg.eigh(offsets.T @ offsets / len(offsets))
        axes *= spread[:, None]
        excess = axes * np.maximum(variances - 1, 0) @ axes.T
        turn, psi = _diagonalised(
            np.eye(len(excess)) + WITHIN_SHARE * excess,
            np.diag(self.psi) + (1 - WITHIN_SHARE) * excess,
        )
        return replace(self, centre=projected.mean(axis=0), basis=turn @ self.basis, psi=psi)

    def transform(self, vectors: Matrix, counts: Indices | None = None) -> Matrix:
        result = np.empty((len(vectors), len(self.psi) + 1), np.float32)
        result[:, :-1] = _unit(vectors, self.mean, self.lda)
        result[:, -1] = 1 if counts is None else counts
        return result

    def model_features(self, models: Matrix) -> Matrix:
        """The weights of a test's t, t² and 1 in the log-likelihood ratio."""
        counts, at = np.unique(models[:, -1], return_inverse=True)
        psi = self.psi.astype(np.float32)
        # Given the model, a test of its speaker has this mean and variance; any other, 0 and 1 + ψ.
        uncertainty = psi / (counts[:, None] * psi + 1)
        mean = self._latent(models, models[:, -1:]) * (counts[:, None] * uncertainty)[at]
        variance = 1 + uncertainty
        linear = mean / variance[at]
        square = (1 / (1 + psi) - 1 / variance) / 2
        constant = (np.log((1 + psi) / variance).sum(axis=1)[at] - np.vecdot(linear, mean)) / 2
        return np.column_stack([linear, square[at], constant])

    def test_features(self, tests: Matrix) -> Matrix:
        """A test counts as one utterance."""
        latent = self._latent(tests, np.ones((1, 1), np.float32))
        return np.column_stack([latent, latent**2, np.ones(len(tests), np.float32)])

    def directions(self, vectors: Matrix) -> Matrix:
        return vectors[:, :-1]

    def redirected(self, vectors: Matrix, directions: Matrix) -> Matrix:
        return np.column_stack([directions, vectors[:, -1]])

    def closeness(self, models: Matrix, others: Matrix) -> Matrix:
        return (self.score_by_model(models, others) + self.score(others, models)) / 2

    def _latent(self, vectors: Matrix, counts: Matrix) -> Matrix:
        """In the basis, at the length that is expected of a mean of `counts` utterances."""
        psi, centre, basis = (v.astype(np.float32) for v in (self.psi, self.centre, self.basis))
        latent = (vectors[:, :-1] * len(psi) ** 0.5 - centre) @ basis.T
        latent *= np.sqrt(len(psi) / np.vecdot(latent, latent / (psi + 1 / counts)))[:, None]
        return latent


def _unit(vectors: Matrix, mean: Vector, lda: Matrix) -> Matrix:
    return to_unit_length((vectors - mean) @ lda[:, :-1].T + lda[:, -1])


def _projected(vectors: Matrix, mean: Vector, lda: Matrix) -> Matrix:
    return _unit(vectors, mean, lda) * len(lda) ** 0.5


def _lda(scatter: Scatter, size: int | None, shrinkage: float | None) -> Matrix:
    """From the scatter alone: scikit-learn's needs several copies of all the vectors."""
    whitening, speakers = scatter.whitening(shrinkage or 0), len(scatter.counts)
    most = min(speakers - 1, len(whitening))
    if size is not None and size > most:
        raise ScorenormError(
            f"`lda_dim` is {size:,}, but {speakers:,} training speakers whose vectors vary in "
            f"{len(whitening):,} dimensions give at most {most:,}. Lower it, or remove it."
        )
    if (size := size or min(LDA_DIM, most)) < 2:
        raise ScorenormError(
            "PLDA needs at least 2 dimensions after LDA, and so 3 training speakers. Give more."
        )
    _, axes = np.linalg.eigh(whitening @ scatter.between @ whitening.T)
    rows = axes[:, ::-1][:, :size].T @ whitening
    return np.column_stack([rows, np.zeros(size)]).astype(np.float32)


def _two_covariances(scatter: Scatter) -> tuple[Matrix, Vector]:
    """The basis and ψ, by EM from identities. Each step works where both are diagonal."""
    counts, means = scatter.counts[:, None], scatter.means - scatter.means.mean(axis=0)
    basis, psi = np.eye(means.shape[1]), np.ones(means.shape[1])
    for _ in range(EM_STEPS):
        observed = means @ basis.T
        uncertainty = psi / (counts * psi + 1)
        voices = counts * uncertainty * observed
        between = voices.T @ voices + np.diag(uncertainty.sum(axis=0))
        rest = (observed - voices) * np.sqrt(counts)
        within = basis @ scatter.within @ basis.T + rest.T @ rest
        within += np.diag((counts * uncertainty).sum(axis=0))
        turn, psi = _diagonalised(within / counts.sum(), between / len(counts))
        basis = turn @ basis
    return basis, psi


def _diagonalised(within: Matrix, between: Matrix) -> tuple[Matrix, Vector]:
    """The rows that make `within` the identity and `between` diagonal, and that diagonal."""
    from scipy.linalg import eigh  # scoring does without it

    psi, axes = eigh(between, within)
    return axes[:, ::-1].T, np.maximum(psi[::-1], 0)
