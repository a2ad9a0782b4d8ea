import numpy as np
import pytest
from scipy import stats

from scorenorm.calibration.bounds import LlrBounds
from scorenorm.calibration.tails import for_few, gumbel_quantile, tail_quantile, upper_deviate


def test_perfect_ratios_are_bounded_by_the_counts():
    """With one misleading trial a class, the cost is 1/100 + ratio/1000, which is 1 at 990."""
    bounds = LlrBounds.fit(np.full(99, 50.0), np.full(999, -50.0))
    assert np.exp([-bounds.lower, bounds.upper]) == pytest.approx([99, 990], rel=0.011)
    assert bounds.apply(np.array([-60, 1, 60])).tolist() == [bounds.lower, 1, bounds.upper]


def test_ratios_that_mislead_support_nothing():
    bounds = LlrBounds.fit(np.full(99, -5.0), np.full(999, 5.0))
    assert (bounds.lower, bounds.upper) == (0, 0)


@pytest.mark.parametrize("mean", [3, 8, 20])
def test_the_bounds_are_those_of_lir(mean):
    elub, rng = pytest.importorskip("lir.algorithms.bayeserror").elub, np.random.default_rng(0)
    targets, others = (rng.normal(m, (2 * mean) ** 0.5, n) for m, n in [(mean, 300), (-mean, 3000)])
    theirs = elub(np.append(targets, others) / np.log(10), np.repeat([1, 0], [300, 3000]))
    bounds = LlrBounds.fit(targets, others)
    assert np.array([bounds.lower, bounds.upper]) / np.log(10) == pytest.approx(theirs, abs=0.03)


def test_tails_continue_beyond_the_data():
    places = (np.arange(1000) + 0.5) / 1000
    normal, gumbel = stats.norm(2, 3), stats.gumbel_r(2, 3)
    assert tail_quantile(normal.ppf(places), 1e-5) == pytest.approx(normal.isf(1e-5), rel=0.01)
    maxima = gumbel.ppf(places)
    maxima[-5:] = 1000  # enrolled people among strangers
    assert gumbel_quantile(maxima, 0.001) == pytest.approx(gumbel.isf(0.001), rel=0.01)


def test_the_allowance_for_few_people_is_students():
    limit = stats.t.isf(0.01, 49) * (1 + 1 / 50) ** 0.5
    assert for_few(upper_deviate(0.01), 50) == pytest.approx(limit, abs=0.01)
