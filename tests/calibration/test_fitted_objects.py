import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import minimize
from scored_runs import stored

from scorenorm.calibration.calibrator import RIDGE, Calibrator
from scorenorm.calibration.fusion import Fusion
from scorenorm.calibration.logistic import fit_llr
from scorenorm.calibration.threshold import Threshold
from scorenorm.norms.evidence import cohort_means
from scorenorm.scores import Decisions, RawScores, StoredCohort

RNG = np.random.default_rng(0)
TARGETS, NONTARGETS = RNG.normal(1001, 3, (40, 2)), RNG.normal(1000, 2, (40, 2))


def test_the_fit_minimises_the_balanced_loss_with_its_ridge():
    both = np.vstack([TARGETS, NONTARGETS])
    standard, sign = (both - both.mean(axis=0)) / both.std(axis=0), np.repeat([1, -1], 40)

    def loss(at):
        return np.logaddexp(0, -sign * (standard @ at[:2] + at[2])).sum() + at[:2] @ at[:2]

    best = minimize(loss, np.zeros(3)).x
    weights, offset = fit_llr(TARGETS, np.tile(NONTARGETS, (5, 1)), ridge=2)
    assert both @ weights + offset == pytest.approx(standard @ best[:2] + best[2], abs=1e-4)


@pytest.mark.filterwarnings("error")
def test_separable_and_constant_scores_give_a_finite_fit():
    weights, offset = fit_llr(np.array([[5, 0.1, 0]] * 30), np.array([[3, 0.1, 0]] * 7), ridge=0.1)
    assert weights[1:] == pytest.approx([0, 0])
    assert -offset / weights[0] == pytest.approx(4)
    assert Calibrator.fit(np.full(30, 0.1), np.full(7, 0.1)).apply(0.1) == pytest.approx(0)


def test_a_threshold_rejects_ties_even_in_single_precision():
    scores = np.float32([0.1] * 99 + [5])
    assert Threshold.fit(scores, 0.1).accepts(scores).sum() == 1


def test_measures_that_scale_the_score_recover_the_true_likelihood_ratio():
    rng = np.random.default_rng(0)
    quality = rng.uniform(1, 3, (2, 20_000))
    scores = rng.normal([[1], [-1]], quality**-0.5)  # whose ratio is 2 * score * quality
    tables = np.stack([scores + 7, quality], axis=-1)
    fusion = Fusion.fit(["score", "quality"], *tables, scale=np.array([False, True]))
    values = {"score": np.array([6, 7.5, 8]), "quality": np.array([1, 2, 3])}
    assert fusion.apply(values) == pytest.approx([-2, 2, 6], rel=0.1)


def test_cohort_means_are_of_each_sides_highest_scores():
    cohort = StoredCohort(
        np.array([[1.0, 5, 3]]), np.array([[0.0, 0, 9], [-4, -2, -6]]), None, np.arange(3)
    )
    decisions = Decisions(np.array([0, 0]), np.array([1, 0]), np.zeros(2), np.zeros(2))
    models, tests = cohort_means(RawScores(decisions, cohort=cohort), [2, 3])
    assert (models.tolist(), tests.tolist()) == ([[4], [3]], [[4.5, -3], [3, -4]])


def test_a_loaded_object_gives_one_call_its_score_in_the_batch(tmp_path):
    scores, others = TARGETS.T
    for fitted, use in [
        (Calibrator.fit(scores, NONTARGETS[:, 0]), lambda it, at: it.apply(scores[at])),
        (Threshold.fit(NONTARGETS[:, 0], 0.2), lambda it, at: it.accepts(scores[at])),
        (
            Fusion.fit(["a", "b"], TARGETS, NONTARGETS),
            lambda it, at: it.apply({"b": others[at], "a": scores[at]}),
        ),
    ]:
        loaded = type(fitted).load(stored(tmp_path, fitted.save, name="it"), "it")
        assert [use(loaded, at) for at in range(40)] == use(fitted, slice(None)).tolist()


def test_applying_and_eval_import_neither_scikit_learn_nor_pandas():
    modules = "calibration.calibrator calibration.fusion calibration.threshold metrics.summary"
    imports = ", ".join(f"scorenorm.{name}" for name in modules.split())
    program = f"import sys, {imports}; assert not {{'sklearn', 'pandas'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["standard_normal", "standard_cauchy", "standard_exponential"])
def test_a_batch_of_calibrators_equals_scikit_learns_fits(kind):
    sample = getattr(np.random.default_rng(0), kind)
    shapes = [(7000, 9000, 3), (12, 5000, 1), (40, 40, 0.1), (300, 30, -2), (50, 80, 60), (1, 1, 2)]
    classes = [(sample(t) + gap + 500, sample(n) + 500) for t, n, gap in shapes]
    for fitted, (targets, nontargets) in zip(Calibrator.fit_all(classes), classes, strict=True):
        (slope,), offset = fit_llr(targets[:, None], nontargets[:, None], ridge=RIDGE)
        assert (fitted.slope, fitted.offset) == pytest.approx((slope, offset), rel=1e-6)
