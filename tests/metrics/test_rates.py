import numpy as np
import pytest
from scipy.stats import binomtest, norm

from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.metrics.rates import actual_rates, error_rate
from scorenorm.metrics.summary import summarise


def speakers(model, test):
    return TrialSpeakers([f"s{i}" for i in range(max(*model, *test) + 1)], model, test)


@pytest.mark.parametrize("errors", [0, 1, 30, 2000])
def test_independent_trials_get_the_exact_binomial_interval(errors):
    each = np.arange(2000)
    rate = error_rate(each < errors, speakers(each, each))
    exact = binomtest(errors, 2000).proportion_ci()
    assert rate[:3] == pytest.approx([errors / 20, 100 * exact.low, 100 * exact.high], rel=0.01)


def test_copies_of_a_speakers_trial_add_no_certainty():
    once, often = np.arange(400), np.repeat(np.arange(400), 25)
    rates = [error_rate(each < 8, speakers(each, each))[:3] for each in (once, often)]
    assert rates[0] == pytest.approx(rates[1])


@pytest.mark.parametrize("two_sided", [False, True])
def test_the_interval_covers_a_rare_rate_under_speaker_effects(two_sided):
    rng, covered = np.random.default_rng(0), []
    test = np.repeat(np.arange(60), 50)
    model = (test + rng.integers(1, 60, len(test))) % 60 if two_sided else test
    threshold = norm.isf(0.02) * np.sqrt(1 + 0.25 * (1 + two_sided))
    for _ in range(400):
        effect = rng.normal(0, 0.5, 60)
        scores = rng.normal(effect[test] + two_sided * effect[model])
        rate = error_rate(scores >= threshold, speakers(model, test))
        covered.append(rate.low <= 2 <= rate.high)
    assert 0.89 < np.mean(covered) < 0.99


def test_one_class_is_enough_for_its_own_rate():
    test = np.arange(40)
    columns, note = actual_rates(test < 2, 0 * test, speakers(0 * test, test), open_set=True)
    assert columns["actual_fa_low_pct"] < columns["actual_fa_pct"] == 5
    assert (columns["actual_fr_pct"], note) == (None, "")


@pytest.mark.parametrize("impostors", [1, 3, 12])
@pytest.mark.parametrize("swapped", [0, 0.5, 1])
def test_few_impostors_give_no_interval_on_whichever_side_they_stand(impostors, swapped):
    rng, enrolled = np.random.default_rng(0), np.repeat(np.arange(40), 24)
    labels = np.arange(len(enrolled)) % 2
    other = np.where(labels, enrolled, 40 + np.arange(len(enrolled)) // 2 % impostors)
    swap = rng.random(len(labels)) < swapped
    sides = speakers(np.where(swap, other, enrolled), np.where(swap, enrolled, other))
    row = summarise(rng.normal(2.0 * labels), labels, speakers=sides, replicates=200)
    assert (row["eer_low_pct"] is None) == (impostors < 10)
    assert (f"non-target trials, and there are {impostors}" in row["note"]) == (impostors < 10)
