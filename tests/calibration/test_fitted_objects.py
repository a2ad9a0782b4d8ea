import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import minimize
from scored_runs import stored

from scorenorm.calibration.calibrator import Calibrator
from scorenorm.calibration.fusion import Fusion
from scorenorm.calibration.logistic import fit_llr
from scorenorm.calibration.threshold import Threshold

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
