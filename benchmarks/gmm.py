"""GMM scoring and EM against scikit-learn and the bare matrix product, on synthetic frames."""

from measure import best_seconds

# isort: split
import numpy as np
from sklearn.mixture import GaussianMixture

from scorenorm.models.gmm import Gmm, score_gmms
from scorenorm.models.gmm_training import fit_gmm

DIMENSIONS = 40
random = np.random.default_rng(0)


def random_gmm(components):
    """Components that overlap heavily: the hard case for an E step that skips tiny posteriors."""
    shape = (components, DIMENSIONS)
    weights = random.dirichlet(np.full(components, 10))
    return Gmm(weights, random.normal(0, 0.6, shape), random.uniform(0.5, 1.5, shape))


def draw(model, count):
    which = random.choice(len(model.weights), count, p=model.weights)
    return random.normal(model.means[which], np.sqrt(model.variances[which])).astype(np.float32)


def as_sklearn(model, dtype):
    mixture = GaussianMixture(len(model.weights), covariance_type="diag")
    mixture.weights_, mixture.means_ = model.weights.astype(dtype), model.means.astype(dtype)
    mixture.precisions_cholesky_ = (model.variances**-0.5).astype(dtype)
    return mixture


def scoring():
    models = [random_gmm(32) for _ in range(68)]
    segments = [draw(model, 600) for model in models[:40]]
    frames = np.concatenate(segments)
    mixtures = [as_sklearn(model, np.float32) for model in models]
    expanded = np.hstack([frames, frames**2])
    stacked = random.normal(size=(2 * DIMENSIONS, 68 * 32)).astype(np.float32)
    whole = np.empty((len(frames), 68 * 32), dtype=np.float32)

    def blocked_product():
        for first in range(0, len(frames), 1000):
            np.matmul(expanded[first : first + 1000], stacked, out=whole[:1000])

    ours, sklearn, *products = best_seconds(
        lambda: score_gmms(models, segments),
        lambda: [mixture.score_samples(frames) for mixture in mixtures],
        lambda: np.matmul(expanded, stacked, out=whole),
        blocked_product,
    )
    single = segments[0].astype(np.float64)
    exact = [as_sklearn(model, np.float64).score_samples(single) for model in models]
    error = np.abs(score_gmms(models, segments[0][:, None]) - exact).max()
    print(f"| Scoring 68 x 32: speed over scikit-learn's | {sklearn / ours:.1f} | at least 6 |")
    print(f"| Scoring: time over the bare product's | {ours / min(products):.2f} | at most 1.15 |")
    print(f"| Scoring: largest error of one frame | {error:.0e} | at most 1e-04 |")


def em_step():
    model = random_gmm(1024)
    frames = draw(model, 10_000)

    def sklearn_step(data):
        # Its `fit` would add a start and a last E step, and take over twice as long.
        mixture = as_sklearn(model, data.dtype)
        mixture._m_step(data, mixture._e_step(data)[1])

    doubles = frames.astype(np.float64)
    ours, in_float64, in_float32 = best_seconds(
        lambda: fit_gmm(frames, 1024, init=model, iterations=1),
        lambda: sklearn_step(doubles),
        lambda: sklearn_step(frames),
    )
    label = "One EM step of 1024: speed over scikit-learn's"
    print(f"| {label} in float64 | {in_float64 / ours:.1f} | at least 12 |")
    print(f"| {label} in float32 | {in_float32 / ours:.1f} | |")


if __name__ == "__main__":
    print("| Measure | Result | Target |\n|---|---|---|")
    scoring()
    em_step()
