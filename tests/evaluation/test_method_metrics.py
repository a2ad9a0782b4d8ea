"""metrics.csv and variants.csv, on made-up scores."""

import numpy as np
import pytest
from scored_runs import concluded, only, stored_run, verification_trials

from scorenorm.evaluation import method_evaluation, systems
from scorenorm.evaluation.held_out import held_out_llrs
from scorenorm.evaluation.scored_run import ScoredRun

TRIALS = verification_trials(speakers=20, tests_each=6)


def run_with(folder, separations, seed=0):
    """Raw scores part the classes by 2 deviations, and `ucn` at each size by the given number."""
    noise = np.random.default_rng(seed).normal(size=len(TRIALS.target))
    ucn = {size: noise + apart * TRIALS.target for size, apart in separations.items()}
    raw = noise + 2 * TRIALS.target
    return stored_run(folder, TRIALS, raw, {"none": raw, "ucn": ucn})


@pytest.mark.parametrize("most_calibrated", [100, 1])
def test_all_four_figures_are_of_one_row_and_the_mean_of_the_repeats(
    tmp_path, monkeypatch, most_calibrated
):
    """K = 5 is best on the mean but not in the second repeat, which may not have calibrated it."""
    monkeypatch.setattr(method_evaluation, "MOST_CALIBRATED_ROWS", most_calibrated)
    runs = [run_with(tmp_path, {5: 4, 9: 1}), run_with(tmp_path, {5: 2.5, 9: 3}, seed=1)]
    tables = concluded(tmp_path, *runs, outlines=[{"repeat": 0}, {"repeat": 1}])
    row = only(tables["metrics"], method="ucn", cohort_size=5, recommended=True, repeats=2)
    assert not only(tables["metrics"], method="none")["recommended"]
    expected = []
    for repeat, run in enumerate(runs):
        llrs = held_out_llrs(ScoredRun(**run), None, "ucn", 5, folds=5, seed=0)
        true, false = np.exp(llrs[TRIALS.target]), np.exp(llrs[~TRIALS.target])
        bits = (np.log2(1 + 1 / true).mean() + np.log2(1 + false).mean()) / 2
        cost = (true < 99).mean() + 99 * (false >= 99).mean()
        eer = only(tables["eer"], cohort_size=5, repeat=repeat)
        expected.append([eer["eer_pct"], eer["min_dcf"], cost, bits])
    found = [row[name] for name in ("eer_pct", "min_dcf", "actual_dcf", "cllr")]
    assert found == pytest.approx(np.mean(expected, axis=0))


def test_a_harmful_variant_is_compared_at_the_method_that_it_harms(tmp_path):
    runs = run_with(tmp_path, {5: 0.5}), run_with(tmp_path, {5: 3})
    tables = concluded(tmp_path, *runs, outlines=[{"variant": "bad"}, {"variant": "good"}])
    assert only(tables["systems"])["method"] == "none"
    pair = only(tables["variants"], method="ucn", reference_method="ucn", variant="bad")
    bad, good = (only(tables["eer"], method="ucn", variant=v)["eer_pct"] for v in ("bad", "good"))
    assert pair["difference"] == pytest.approx(bad - good)
    assert 0 < pair["difference_low"] < pair["difference"] < pair["difference_high"]
    same = only(tables["variants"], method="none")
    assert (same["difference_low"], same["difference_high"], same["real"]) == (0, 0, False)


def test_many_variants_are_each_compared_with_the_recommended_one(tmp_path, monkeypatch):
    """It is what the plot `variants` shows, also at a method where another variant is better."""
    monkeypatch.setattr(systems, "MOST_PAIRED", 2)
    runs = [run_with(tmp_path, {5: apart}) for apart in (1, 2, 4)]
    tables = concluded(tmp_path, *runs, outlines=[{"variant": name} for name in "abc"])
    assert only(tables["overall"])["variant"] == "c"
    assert [row["reference_variant"] for row in tables["variants"]] == ["c"] * 4
