import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from scorenorm.errors import ScorenormError
from scorenorm.models.gmm import FrameBatch, Gmm, score_gmms
from scorenorm.models.gmm_map import MapBank, map_offsets, shortlist
from scorenorm.models.gmm_training import fit_gmm

from memory import peak_bytes

SIZES = {
    "components": st.integers(1, 70),
    "dimensions": st.sampled_from([1, 3, 39, 40, 48, 49, 120]),
    "count": st.integers(1, 200),
    "offset": st.sampled_from([0, 100, 9999]),
}


def sample(components=8, dimensions=5, count=500, *, offset=0, seed=0):
    """A model and float32 frames drawn from it. `offset` moves every other component."""
    random = np.random.default_rng(seed)
    means = random.normal(size=(components, dimensions))
    means[::2] += offset
    weights = random.dirichlet(np.full(components, 20))
    model = Gmm(weights, means, random.uniform(0.5, 2, means.shape))
    which = random.choice(components, count, p=weights)
    return model, random.normal(means[which], model.variances[which] ** 0.5).astype(np.float32)


def log_joint(model, frames):
    densities = norm.logpdf(frames.astype(float)[:, None], model.means, model.variances**0.5)
    return densities.sum(axis=2) + np.log(model.weights)


@given(**SIZES)
def test_every_frame_scores_as_in_float64(components, dimensions, count, offset):
    model, frames = sample(components, dimensions, count, offset=offset)
    expected = logsumexp(log_joint(model, frames), axis=1)
    single = score_gmms([model], frames[:, None])[0]
    np.testing.assert_allclose(single, expected, atol=1e-4, rtol=1e-6)
    assert score_gmms([model], [frames])[0, 0] == pytest.approx(single.mean(), abs=1e-9)


def test_a_score_does_not_depend_on_its_company():
    models = [sample(8)[0], sample(3, offset=9999)[0], sample(8, seed=1)[0], sample(33)[0]]
    segments = [sample(count=count, seed=count)[1] for count in (1, 63, 20_000, 65, 7)]
    alone = [[score_gmms([model], [frames])[0, 0] for frames in segments] for model in models]
    np.testing.assert_array_equal(score_gmms(models, segments), alone)


def test_far_frames_and_zero_weights_score_exactly():
    model = Gmm([0, 1], [[500], [0]], [[100], [1]])
    assert score_gmms([model], [[[500]]])[0, 0] == pytest.approx(norm.logpdf(500), rel=1e-6)


@pytest.mark.filterwarnings("ignore:Best performing")
@pytest.mark.parametrize(("components", "dimensions"), [(1, 2), (7, 40), (5, 48), (18, 50)])
def test_em_steps_match_scikit_learn(components, dimensions):
    start, frames = sample(components, dimensions, 5000)
    start = Gmm(start.weights, start.means / 2, start.variances * 3)
    theirs = GaussianMixture(
        components,
        covariance_type="diag",
        max_iter=3,
        tol=0,
        reg_covar=0,
        init_params="random",
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=1 / start.variances,
    ).fit(frames.astype(float))
    ours = fit_gmm(frames, components, init=start, iterations=3)
    np.testing.assert_allclose(ours.weights, theirs.weights_, atol=1e-5)
    np.testing.assert_allclose(ours.means, theirs.means_, atol=1e-4)
    np.testing.assert_allclose(ours.variances, theirs.covariances_, rtol=2e-4)


@pytest.mark.parametrize("seed", range(3))
def test_training_finds_the_source(seed):
    source, frames = sample(6, 40, 12_000, seed=seed)
    fitted = fit_gmm(frames[:6000], 6, seed=seed)
    found, true = score_gmms([fitted, source], [frames[6000:]])[:, 0]
    assert found == pytest.approx(true, abs=0.1)
    np.testing.assert_array_equal(fit_gmm(frames[:6000], 6, seed=seed).means, fitted.means)


def test_clusters_at_9999_and_at_0_keep_their_own_variances():
    frames = np.random.default_rng(0).normal(size=(4000, 3)).astype(np.float32)
    frames[::2, 0] += 9999
    frames[:, 1] += 9999
    model = fit_gmm(frames, 2)
    expected = [half.var(axis=0, dtype=float) for half in (frames[1::2], frames[::2])]
    np.testing.assert_allclose(model.variances[model.means[:, 0].argsort()], expected, rtol=1e-6)


@pytest.mark.parametrize("value", [0, 0.1, 9999])
@pytest.mark.parametrize("others", [0, 3, 500])
def test_identical_frames_give_a_finite_model(value, others):
    frames = np.full((3000, 5), value, dtype=np.float32)
    frames[:others] = sample(count=others)[1]
    model = fit_gmm(frames, 32)
    assert np.isfinite(score_gmms([model], [frames, frames + 1])).all()
    assert model.means[model.weights.argmax()] == pytest.approx(value, abs=1e-3)


def test_a_component_that_no_frame_reaches_stays():
    start = Gmm([0.5, 0.5], [[0], [100]], [[1], [2]])
    model = fit_gmm([[-1], [1], [-1], [1]], 2, init=start, iterations=2)
    assert (model.means[1, 0], model.variances[1, 0]) == (100, 2)
    assert model.weights[0] == pytest.approx(1)


def test_memory_does_not_grow_with_frames_times_gaussians():
    model, frames = sample(512, 4, 50_000)
    score_gmms([fit_gmm(frames[:1024], 512, init=model, iterations=1)], [frames[:9]])  # compiles
    peak = peak_bytes(
        lambda: score_gmms([fit_gmm(frames, 512, init=model, iterations=1)], [frames])
    )
    assert peak < 512 * 50_000 * 4 / 10


@given(top=st.sampled_from([1, 5, 100]), **SIZES)
def test_map_and_top_c_follow_their_formulas(top, components, dimensions, count, offset):
    world, frames = sample(components, dimensions, count, offset=offset)
    enrolment = frames + np.float32(0.3)
    posteriors = softmax(log_joint(world, enrolment), axis=1)
    means = (posteriors.T @ enrolment + 16 * world.means) / (posteriors.sum(axis=0)[:, None] + 16)
    offsets = map_offsets(world, enrolment, relevance=16)
    np.testing.assert_allclose(world.means + offsets, means, rtol=0, atol=1e-4)

    best = np.argsort(-log_joint(world, frames), axis=1)[:, :top]
    speaker = Gmm(world.weights, world.means + offsets, world.variances)
    expected = [
        logsumexp(np.take_along_axis(log_joint(model, frames), best, axis=1), axis=1).mean()
        for model in (speaker, world)
    ]
    speech = shortlist(world, FrameBatch.of([enrolment, frames]), top)
    scores = MapBank(world, [offsets, 0 * offsets]).score(speech)
    np.testing.assert_allclose(scores[1], expected, rtol=0, atol=1e-4)


ONE = Gmm([1], [[0, 0]], [[1, 1]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit_gmm(np.zeros((10, 2)), 32), "32 Gaussians .* there are 10"),
        (lambda: fit_gmm(np.zeros((10, 2)), 0), "at least 1"),
        (lambda: fit_gmm(np.zeros((10, 2)), 2, init=ONE), "`init` has 1"),
        (lambda: fit_gmm([[0], [np.nan]], 1), "NaN"),
        (lambda: score_gmms([ONE], [np.zeros((4, 3))]), "3 dimensions, but the model has 2"),
        (lambda: score_gmms([ONE], [np.zeros((0, 2))]), "Segment 0 has no frames"),
        (lambda: score_gmms([ONE], np.zeros((4, 2))), r"must be \(frames, dimensions\)"),
        (lambda: score_gmms(ONE, [np.zeros((4, 2))]), "list of models"),
        (lambda: Gmm([0.5], [[0]], [[1]]), "sum to 0.5"),
        (lambda: Gmm([1], [[0]], [[0]]), "positive"),
        (lambda: Gmm([1], [[0, 0]], [[1]]), r"\(M, D\)"),
        (lambda: Gmm([1], [[np.inf]], [[1]]), "finite"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ScorenormError, match=message):
        call()


def test_threads_change_no_bit():
    frames = np.random.default_rng(0).normal(size=(20_000, 5)).astype(np.float32)
    one, three = (fit_gmm(frames, 8, iterations=2, threads=threads) for threads in (1, 3))
    for name in ("weights", "means", "variances"):
        np.testing.assert_array_equal(getattr(one, name), getattr(three, name))
