import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llreval.cllr import cllr as their_cllr
from llreval.cllr import min_cllr as their_min_cllr
from llreval.pav_rocch import PAV, ROCCH
from scipy.special import logit

from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.metrics.detection import (
    actual_dcf,
    cllr,
    det_curve,
    dir_curve,
    eer,
    min_cllr,
    min_dcf,
    miss_rate_at,
    rocch_eer,
)

tied_scores = st.lists(st.integers(-5, 5), min_size=1, max_size=30).map(np.array)
quiet = pytest.mark.filterwarnings("ignore::scorenorm.errors.ScorenormWarning")


def every_operating_point(targets, nontargets):
    thresholds = [*sorted({*targets, *nontargets}), np.inf]
    miss = np.array([np.mean(targets < t) for t in thresholds])
    return miss, np.array([np.mean(nontargets >= t) for t in thresholds])


@pytest.mark.parametrize(
    ("targets", "nontargets", "plain", "hull"),
    [
        ([1, 3], [0, 2], 1 / 2, 1 / 4),
        ([2, 4, 5], [0, 1, 3, 6], 1 / 3, 2 / 7),
        ([2, 3], [0, 1], 0, 0),
        ([7, 7], [7, 7, 7], 1 / 2, 1 / 2),
    ],
)
def test_eers_worked_by_hand(targets, nontargets, plain, hull):
    assert eer(targets, nontargets) == pytest.approx(plain)
    assert rocch_eer(targets, nontargets) == pytest.approx(hull)


def test_distances_warn_that_the_sign_may_be_flipped():
    with pytest.warns(ScorenormWarning, match="flipped"):
        assert eer([0, 1], [2, 3]) == 1
    assert rocch_eer([0, 1], [2, 3]) == 0.5


@quiet
@given(tied_scores, tied_scores, st.sampled_from([0.01, 0.3, 0.8]))
def test_metrics_match_a_sweep_of_every_threshold(targets, nontargets, rate):
    miss, fa = every_operating_point(targets, nontargets)
    assert eer(targets, nontargets) == pytest.approx(np.interp(0, miss - fa, miss))
    cost = (rate * miss + (1 - rate) * fa).min() / min(rate, 1 - rate)
    assert min_dcf(targets, nontargets, target_prior=rate) == pytest.approx(cost)
    assert miss_rate_at(targets, nontargets, false_alarm_rate=rate) == miss[fa <= rate].min()


@given(tied_scores, tied_scores)
def test_the_det_curve_is_made_of_operating_points_and_passes_through_all(targets, nontargets):
    miss, fa = every_operating_point(targets, nontargets)
    curve_fa, curve_miss = det_curve(targets, nontargets)
    assert set(zip(curve_fa, curve_miss, strict=True)) <= set(zip(fa, miss, strict=True))
    assert np.interp(miss - fa, curve_miss - curve_fa, curve_miss) == pytest.approx(miss)


@pytest.mark.parametrize(("count", "decimals"), [(20, 0), (500, 1), (20_000, 9)])
def test_hull_metrics_match_llreval(count, decimals):
    rng = np.random.default_rng(count)
    targets = rng.normal(2, 1.5, count).round(decimals)
    nontargets = rng.normal(0, 1, 3 * count).round(decimals)
    pav = PAV(np.r_[targets, nontargets], np.repeat([1, 0], [count, 3 * count]))
    assert rocch_eer(targets, nontargets) == pytest.approx(ROCCH(pav).EER(), abs=1e-6)
    assert min_dcf(targets, nontargets) == pytest.approx(
        ROCCH(pav).Bayes_error_rate(logit(0.01)) / 0.01
    )
    assert min_cllr(targets, nontargets) == pytest.approx(their_min_cllr(pav))
    assert cllr(targets, nontargets) == pytest.approx(their_cllr(targets, nontargets))


def test_actual_dcf_decides_at_the_bayes_threshold():
    # At a prior of 0.2 the threshold is ln 4 = 1.39: one miss in two, one false alarm in four.
    assert actual_dcf([1.3, 1.5], [-1, 0, 1.38, 1.4], target_prior=0.2) == pytest.approx(1.5)


def test_a_rate_that_floats_cannot_hold_still_allows_its_false_alarms():
    assert miss_rate_at([70.5], np.arange(100), false_alarm_rate=0.29) == 0


def test_dir_counts_misidentified_tests_as_errors():
    false_positives, rate = dir_curve([1, 3], [0, 2], misidentified=2)
    assert false_positives.tolist() == [1, 0.5, 0.5, 0, 0]
    assert rate.tolist() == [0.5, 0.5, 0.25, 0.25, 0]
    assert not dir_curve([], [0, 2], misidentified=2)[1].any()


@pytest.mark.parametrize("metric", [eer, rocch_eer, min_dcf, cllr, min_cllr, actual_dcf, det_curve])
def test_missing_trials_and_nan_are_refused(metric):
    with pytest.raises(ScorenormError, match="no target trials"):
        metric([], [1.0])
    with pytest.raises(ScorenormError, match="no non-target trials"):
        metric([1.0], [])
    with pytest.raises(ScorenormError, match="1 target scores are NaN"):
        metric([1.0, np.nan], [0.0])
