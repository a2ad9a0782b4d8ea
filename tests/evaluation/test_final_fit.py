"""The recommended row, its threshold and its held-out value belong together."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scored_runs import (
    concluded,
    fused,
    only,
    open_set_trials,
    stored_run,
    verification_trials,
    with_method,
)

from scorenorm.calibration.inputs import TEST_DURATION, FusionInput
from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.evaluation.contrast import Estimate, against_picked
from scorenorm.evaluation.final_fit import fit_row
from scorenorm.evaluation.held_out import held_out_llrs
from scorenorm.evaluation.scored_run import Candidate, ScoredRun
from scorenorm.metrics.detection import cllr
from scorenorm.scores import Decisions, RawScores, StoredCohort

TRIALS = verification_trials()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def open_set(folder, rng, *, enrolled=20, unknown=25, prefix="s", members=8, method="none"):
    trials = open_set_trials(enrolled, unknown, tests_each=5, prefix=prefix)
    own = np.arange(len(trials.tests))[:, None] // 5 == np.arange(enrolled)
    watchlist = rng.normal(3.0 * own)
    sides = (np.zeros((len(side), members)) for side in (trials.models, trials.tests))
    cohort = StoredCohort(*sides, None, np.arange(members))
    raw = RawScores(Decisions.of_winners(trials, watchlist), watchlist, cohort=cohort)
    return stored_run(folder, trials, raw, {method: raw.decisions.score})


def test_the_held_out_value_does_not_share_the_luck_of_the_best_method():
    benchmark = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "held_out.py")
    rows = [benchmark["recommendation"](seed, 20) for seed in range(12)]
    value, held_out = (np.mean([row[name] for row in rows]) for name in ("value", "held_out_value"))
    assert value < 14  # of a true 15.9, with a standard error of 0.8 over these runs
    assert held_out == pytest.approx(15.9, abs=1.7)


def test_the_threshold_is_that_of_the_recommended_size_on_all_speakers(tmp_path, rng):
    sizes = {k: k * (rng.normal(2.0 * TRIALS.target) + 10) for k in range(1, 9)}
    run = stored_run(tmp_path, TRIALS, rng.normal(size=len(TRIALS.target)), {"cn": sizes})
    tables = concluded(tmp_path, run)
    advice = only(tables["recommendation"])
    for row in advice, only(tables["calibration"]):
        passed = sizes[row["cohort_size"]][~TRIALS.target] >= row["threshold"]
        assert passed.sum() == 87  # of 8,700
        calibrator, threshold, fusion = fit_row(
            ScoredRun(**run), None, "cn", row["cohort_size"], 0.01
        )
        published = row["slope"], row["offset"], row["threshold"], None
        assert (calibrator.slope, calibrator.offset, threshold.value, fusion) == published
    assert advice["actual_fa_low_pct"] < 1 < advice["actual_fa_high_pct"]
    assert advice["actual_fr_low_pct"] < 62.8 < advice["actual_fr_high_pct"]
    assert advice["held_out_low"] < 15.9 < advice["held_out_high"]


@pytest.mark.parametrize("tuned", [False, True])
def test_the_threshold_of_fused_suits_the_published_weights(tmp_path, rng, tuned):
    def scored(trials):
        seconds = rng.uniform(1, 9, len(trials.tests)).round(1)
        trials = replace(trials, tests=replace(trials.tests, seconds=seconds.tolist()))
        a, b = rng.normal(2.0 * trials.target, size=(2, len(trials.target)))
        inputs = {("none", None): a, ("cn", 4): 9 * b, ("", None): np.log(seconds)[trials.test]}
        return stored_run(tmp_path, trials, a, {"none": a, "cn": {4: 9 * b}}), inputs

    def with_fused(run, tuning):
        return with_method(run, "fused", fused(tmp_path, run, tuning))

    run, inputs = scored(TRIALS)
    tuning, inputs = scored(verification_trials(prefix="t")) if tuned else (None, inputs)
    run, tuning = with_fused(run, tuning), tuning and with_fused(tuning, None)
    tables = concluded(tmp_path, run, tuning=tuning)
    *terms, offset = tables["weights"]
    scores = offset["weight"] + sum(
        term["weight"] * inputs[term["input_method"] or "", term["input_cohort_size"]]
        for term in terms
    )
    advice = only(tables["recommendation"], method="fused")
    assert (scores[~TRIALS.target] >= advice["threshold"]).sum() == pytest.approx(87, abs=9)
    assert (advice["slope"], advice["offset"]) == pytest.approx((1, 0), abs=0.1)
    *_, fusion = fit_row(ScoredRun(**run), tuning and ScoredRun(**tuning), "fused", None, 0.01)
    named = [FusionInput("cn", 4), FusionInput("none"), TEST_DURATION]
    assert list(map(FusionInput.named, fusion.inputs)) == named


def test_the_threshold_of_overfitted_weights_is_above_their_own_non_targets(tmp_path, rng):
    trials = open_set_trials(enrolled=20, unknown=20, tests_each=3)
    target = np.arange(120) < 60
    raw = RawScores(
        Decisions(
            np.arange(120) // 3 % 20, np.arange(120), target.astype(np.int8), rng.normal(target)
        )
    )
    run = stored_run(tmp_path, trials, raw, {f"m{n}": rng.normal(size=120) for n in range(30)})
    run = ScoredRun(**with_method(run, "fused", fused(tmp_path, run, None)))
    _, threshold, _ = fit_row(run, None, "fused", None, 0.2)
    # The inputs are noise, so new strangers would score as all these tests do: 20 % should pass.
    scores = run.training_scores(Candidate("fused", None), run)
    assert threshold.accepts(scores[~target]).mean() < 0.1
    assert threshold.accepts(scores).mean() == pytest.approx(0.2, abs=0.1)


def test_with_a_tuning_run_the_rates_are_those_of_the_published_threshold(tmp_path, rng):
    ours, theirs = rng.normal(2.0 * TRIALS.target, size=(2, len(TRIALS.target)))
    tuning = stored_run(tmp_path, verification_trials(prefix="t"), theirs, {"none": theirs - 1})
    run = stored_run(tmp_path, TRIALS, ours, {"none": ours})
    advice = only(concluded(tmp_path, run, tuning=tuning)["recommendation"])
    assert advice["threshold"] == pytest.approx(1.33, abs=0.1)
    false_alarms = 100 * np.mean(ours[~TRIALS.target] >= advice["threshold"])
    assert advice["actual_fa_low_pct"] > 5
    assert advice["actual_fa_pct"] == pytest.approx(false_alarms)


def test_held_out_llrs_are_those_behind_the_published_cllr(tmp_path, rng):
    x = rng.normal(2.0 * TRIALS.target)
    run = stored_run(tmp_path, TRIALS, x, {"cn": {3: 7 * x}})
    llrs = held_out_llrs(ScoredRun(**run), None, "cn", 3, folds=5, seed=0)
    published = only(concluded(tmp_path, run)["calibration"])["cllr"]
    assert cllr(llrs[TRIALS.target], llrs[~TRIALS.target]) == pytest.approx(published)
    assert np.abs(llrs - (2 * x - 2)).mean() < 0.3


@pytest.mark.parametrize(("unknown", "enough"), [(25, True), (15, False)])
def test_a_threshold_needs_room_for_one_false_alarm(tmp_path, rng, unknown, enough):
    tables = concluded(tmp_path, open_set(tmp_path, rng, unknown=unknown), task="open_set")
    assert (only(tables["recommendation"])["threshold"] is not None) == enough
    assert ("too few" not in str(tables)) == enough


def test_another_watchlist_warns_and_another_cohort_is_refused(tmp_path, rng):
    def tune(**difference):
        tuning = open_set(tmp_path, rng, prefix="t", method="snorm", **difference)
        concluded(tmp_path, open_set(tmp_path, rng, method="snorm"), tuning=tuning, task="open_set")

    with pytest.warns(ScorenormWarning, match="watchlist of 12, and this one of 20") as caught:
        tune(enrolled=12)
    assert len(caught) == 1
    with pytest.raises(ScorenormError, match="another cohort"):
        tune(members=9)


def test_constant_scores_get_no_recommendation(tmp_path):
    same = np.full(len(TRIALS.target), 0.3)
    with pytest.warns(ScorenormWarning, match="same score"):
        tables = concluded(tmp_path, stored_run(tmp_path, TRIALS, same, {"none": same}))
    advice = only(tables["recommendation"])
    assert (advice["method"], advice["threshold"]) == (None, None)
    assert "same score" in advice["note"]


def test_no_interval_of_a_difference_passes_its_range(rng):
    replicates = [np.clip(rng.normal(mean, 15, 400), 0, 100) for mean in (1, 95, 50)]
    rows = [Estimate("", np.median(each), each, "", 1, 1.2) for each in replicates]
    assert against_picked(rows, rows[0])[1].bounds[1] == 100
