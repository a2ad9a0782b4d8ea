"""The few directions along which recording conditions move an extractor's vectors.

Axes are one matrix: the mean vector, and then up to `COUNT` directions.
"""

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.backends.base import to_unit_length
from scorenorm.backends.scatter import NEGLIGIBLE, mean_of

COUNT = 3
MOST_VECTORS = 10_000  # more would hardly move so few directions


def fit_axes(vectors: Matrix, rows: Indices, speakers: Indices) -> Matrix:
    """The leading directions of the within-speaker covariance of the centred unit vectors.

    `speakers` numbers the speaker of each of `rows` from 0. Where most vectors are their speaker's
    only one, the total covariance stands in: conditions are among its leading directions too.
    """
    kept = speakers % -(-len(rows) // MOST_VECTORS) == 0
    vectors, speakers = vectors[rows[kept]], speakers[kept]
    centre, counts = mean_of(vectors), np.bincount(speakers)
    units = _units(vectors, centre)
    if 2 * np.count_nonzero(counts[speakers] > 1) < len(speakers):
        speakers, counts = np.zeros_like(speakers), np.array([len(speakers)])
    sums = np.zeros((len(counts), units.shape[1]))
    np.add.at(sums, speakers, units)
    units -= sums[speakers] / counts[speakers, None]
    wide = units.shape[1] > len(units)  # then the smaller matrix has the same eigenvalues
    variances, axes = np.linalg.eigh(units @ units.T if wide else units.T @ units)
    axes = axes[:, variances > NEGLIGIBLE * variances.max()].T[::-1][:COUNT]
    axes = to_unit_length(axes @ units) if wide else axes
    largest = np.take_along_axis(axes, np.abs(axes).argmax(axis=1, keepdims=True), axis=1)
    return np.vstack([centre, axes * np.sign(largest)])  # an eigenvector's sign is arbitrary


def project(axes: Matrix, vectors: Matrix) -> Matrix:
    """Each vector's coordinates, from -1 to 1, as (vectors, directions)."""
    return _units(vectors, axes[0]) @ axes[1:].T


def _units(vectors: Matrix, centre: Matrix) -> Matrix:
    """A vector that equals the centre stays zero."""
    return np.nan_to_num(to_unit_length(vectors.astype(np.float64) - centre), copy=False)
