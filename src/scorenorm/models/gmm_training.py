"""Maximum-likelihood training: k-means++ seeds, k-means, then EM."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scorenorm.arrays import Matrix, Vector
from scorenorm.errors import ScorenormError
from scorenorm.models.gmm import Gmm, checked_frames, cost_table, padded_rows, precision_for
from scorenorm.models.gmm_kernels import ROW, add_moments
from scorenorm.progress import progress

FRAMES_PER_GAUSSIAN = 2  # with fewer, a variance cannot be estimated
VARIANCE_FLOOR = 0.01  # of the components' mean variance, which far-apart clusters do not inflate
SMALLEST_VARIANCE = 1e-8  # for a dimension that never varies
EMPTY = 1e-8  # a component with a lower occupancy than this is not updated
BLOCK = 4096  # frames summed in the kernel's precision before they join the float64 sums
KMEANS_STEPS = 5


class Moments(NamedTuple):
    """Zeroth-, first- and second-order Baum-Welch statistics, centred on the model's means."""

    counts: Vector
    linear: Matrix
    square: Matrix


def fit_gmm(
    frames: ArrayLike,
    components: int,
    *,
    init: Gmm | None = None,
    iterations: int = 20,
    seed: int = 0,
    threads: int = 1,
) -> Gmm:
    """Fit a `Gmm` of `components` Gaussians to `frames`, (frames, D), by `iterations` EM steps.

    EM starts from `init`, or else from k-means on a random sample, fixed by `seed`. Variances are
    floored at 1 % of the components' mean variance. Each Gaussian needs two frames. `threads`
    changes only the speed.

    D. A. Reynolds and R. C. Rose, "Robust text-independent speaker identification using Gaussian
    mixture speaker models", IEEE Trans. Speech and Audio Processing 3(1), 1995.

    >>> fit_gmm([[0.0], [2.0]], 1).means
    array([[1.]])
    """
    data = checked_frames(frames, "The training data", init.means.shape[1] if init else None)
    if components < 1 or iterations < 0 or threads < 1:
        raise ScorenormError(
            "`components` and `threads` must be at least 1 and `iterations` at least 0, not "
            f"{components}, {threads} and {iterations}."
        )
    if init and len(init.weights) != components:
        raise ScorenormError(
            f"{components} Gaussians asked for, but `init` has {len(init.weights)}."
        )
    if len(data) < FRAMES_PER_GAUSSIAN * components:
        raise ScorenormError(
            f"{components} Gaussians need at least {FRAMES_PER_GAUSSIAN * components} frames, but "
            f"there are {len(data)}. Use fewer Gaussians or more speech."
        )
    model = init or _kmeans(data, components, np.random.default_rng(seed), threads)
    for _ in progress(range(iterations), f"EM steps of {components} Gaussians"):
        model = _maximise(model, expect(model, data, threads))
    return model


def expect(model: Gmm, frames: Matrix, threads: int = 1) -> Moments:
    components, dimensions = model.means.shape
    # A sample is enough to see whether the frames lie far from the model.
    extent = np.abs(frames[:: 1 + len(frames) // 256]).max(axis=0)
    dtype = precision_for(model, np.maximum(extent, np.abs(model.means)))
    table = cost_table(model, dtype)
    centres = padded_rows(np.pad(model.means, ((0, 0), (0, 1))), ROW, dtype)
    sums = np.zeros((components, 2, centres.shape[1]))

    def of_block(first: int) -> Matrix:
        block = np.ascontiguousarray(frames[first : first + BLOCK], dtype=dtype)
        block_sums = np.zeros(sums.shape, dtype=dtype)
        add_moments(block, table, centres, block_sums)
        return block_sums

    # The blocks are added in their order, so that the threads change no bit.
    firsts = range(0, len(frames), BLOCK)
    with ThreadPoolExecutor(threads) as pool:
        for block_sums in pool.map(of_block, firsts) if threads > 1 else map(of_block, firsts):
            sums += block_sums
    return Moments(sums[:, 0, -1], sums[:, 0, :dimensions], sums[:, 1, :dimensions])


def _maximise(model: Gmm, moments: Moments) -> Gmm:
    counts = np.maximum(moments.counts, EMPTY)
    weights = counts / counts.sum()
    step = moments.linear / counts[:, None]
    variances = moments.square / counts[:, None] - step**2
    floor = np.maximum(VARIANCE_FLOOR * np.sum(weights[:, None] * variances, 0), SMALLEST_VARIANCE)
    variances = np.where(counts[:, None] > EMPTY, variances, model.variances)
    return Gmm(weights, model.means + step, np.maximum(variances, floor))


def _kmeans(frames: Matrix, components: int, random: np.random.Generator, threads: int) -> Gmm:
    """k-means is EM with equal weights and one narrow variance, so it runs on the same kernel."""

    def sample(size: int) -> Matrix:
        return frames[np.sort(random.choice(len(frames), min(size, len(frames)), replace=False))]

    means, spread = _seeds(sample(2000 + 8 * components).astype(np.float64), components, random)
    weights = np.full(components, 1 / components)
    narrow = np.full(means.shape, max(spread / 4, SMALLEST_VARIANCE))
    points = sample(10_000 + 50 * components)
    for _ in range(KMEANS_STEPS):
        hard = Gmm(weights, means, narrow)
        model = _maximise(hard, expect(hard, points, threads))
        means = model.means
    # A cluster of one outlier would never grow, so all start with the mean variance.
    shared = np.sum(model.weights[:, None] * model.variances, axis=0)
    return Gmm(model.weights, means, np.broadcast_to(shared, means.shape))


def _seeds(points: Matrix, count: int, random: np.random.Generator) -> tuple[Matrix, float]:
    """Greedy k-means++ (Arthur and Vassilvitskii): the centres, and the residual variance."""
    centred = np.ascontiguousarray((points - points.mean(axis=0)).T)
    norms = np.square(centred).sum(axis=0)
    nearest = np.full(len(points), np.inf)
    candidates = random.integers(len(points), size=1)
    chosen = []
    for _ in range(count):
        distances = -2 * centred[:, candidates].T @ centred
        distances += norms
        distances += norms[candidates, None]
        np.minimum(distances, nearest, out=distances)
        best = distances.sum(axis=1).argmin()
        chosen.append(candidates[best])
        nearest = np.maximum(distances[best], 0)
        ladder = nearest.cumsum()
        candidates = ladder.searchsorted(random.random(4) * ladder[-1])
    return points[chosen], float(nearest.sum() / points.size)
