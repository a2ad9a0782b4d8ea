from dataclasses import replace

import numpy as np
import pytest
from scored_runs import (
    UNIT_COSTS,
    concluded,
    fused,
    only,
    open_set_trials,
    stored,
    stored_run,
    verification_trials,
)

from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.evaluation.scored_run import ScoredRun
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.metrics.detection import cllr, eer
from scorenorm.norms.normalised import Normalised
from scorenorm.pipeline.stages.evaluate import evaluate
from scorenorm.pipeline.stages.fuse import fuse
from scorenorm.scores import Decisions, RawScores
from scorenorm.store.artifact import write_artifact
from scorenorm.store.notes import Note

TRIALS = verification_trials()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def eer_of(scores, trials=TRIALS):
    return eer(scores[trials.target], scores[~trials.target])


@pytest.mark.parametrize("folds", [3, 5])
@pytest.mark.parametrize("open_set", [False, True])
def test_each_trial_has_one_fit_which_saw_neither_of_its_speakers(tmp_path, rng, folds, open_set):
    trials, raw = TRIALS, rng.normal(size=len(TRIALS.target))
    if open_set:
        trials = open_set_trials()
        watchlist = rng.normal(3 * (np.arange(400)[:, None] // 10 == np.arange(20)))
        raw = RawScores(Decisions.of_winners(trials, watchlist), watchlist)
    run = ScoredRun(**stored_run(tmp_path, trials, raw, {}))
    labels, served = run.decisions.label, []

    def speakers(among):
        models, tests = run.decisions.model[among], run.decisions.test[among]
        return {trials.models.speakers[m] for m in models} | {
            trials.tests.speakers[t] for t in tests
        }

    splits = SpeakerSplits(run, None, folds=folds, seed=0)
    for split, held_out in zip(splits, splits.held_out, strict=True):
        assert not speakers(np.r_[split.targets, split.nontargets]) & speakers(held_out)
        assert {0, 1} <= set(labels[held_out])  # so that the fit does not tell the label
        served += held_out.tolist()
    assert sorted(served) == list(range(len(labels)))


def test_calibration_recovers_the_true_likelihood_ratio_and_the_wanted_rate(tmp_path, rng):
    x = rng.normal(2.0 * TRIALS.target)
    tables = concluded(tmp_path, stored_run(tmp_path, TRIALS, x, {"wmn": 7 * x + 100}))
    row, ideal = only(tables["calibration"]), 2 * x - 2
    assert row["cllr"] == pytest.approx(cllr(ideal[TRIALS.target], ideal[~TRIALS.target]), abs=0.01)
    assert row["min_cllr"] < row["cllr"]
    assert row["min_dcf"] <= row["actual_dcf"]
    assert row["threshold"] == pytest.approx(100 + 7 * 2.326, abs=0.5)
    assert row["actual_fa_pct"] == pytest.approx(1, abs=0.2)
    assert row["actual_fr_pct"] == pytest.approx(62.8, abs=7)


def test_a_size_that_wins_by_luck_loses_its_lead_on_other_speakers(tmp_path, rng):
    # All sizes are equally good, with a true EER of 15.9 %, but each has a scale of its own.
    sizes = {k: k * (rng.normal(2.0 * TRIALS.target) + 10) for k in range(1, 61)}
    tables = concluded(tmp_path, stored_run(tmp_path, TRIALS, sizes[1], {"cn": sizes}))
    best = only(tables["best"])
    assert best["value"] == pytest.approx(100 * min(map(eer_of, sizes.values())))
    assert best["value"] < 15 < best["held_out_value"] < 18


def test_tuning_experiment_decides_the_size_and_the_threshold(tmp_path, rng):
    def run(trials, good, shift):
        sizes = {k: rng.normal((3 if k == good else 1) * trials.target + shift) for k in (2, 5)}
        return stored_run(tmp_path, trials, sizes[2], {"cn": sizes})

    tuning = run(verification_trials(prefix="t"), good=5, shift=-50)
    tables = concluded(tmp_path, run(TRIALS, good=2, shift=0), tuning=tuning)
    best = only(tables["best"])
    assert (best["cohort_size"], best["held_out_cohort_size"]) == (2, 5)
    assert best["held_out_value"] == only(tables["eer"], cohort_size=5)["eer_pct"]
    assert only(tables["calibration"])["actual_fa_pct"] == 100
    with pytest.raises(ScorenormError, match="shares 30 speakers"):
        concluded(tmp_path, tuning, tuning=tuning)


def test_fusion_of_independent_scores_reaches_that_of_their_sum(tmp_path, rng):
    a, b = rng.normal(2.0 * TRIALS.target, size=(2, len(TRIALS.target)))
    run = stored_run(tmp_path, TRIALS, a, {"none": a, "cn": {1: 50 * b, 2: 50 * b}})
    assert eer_of(Normalised(fused(tmp_path, run)).scores(None)) == pytest.approx(
        eer_of(a + b), abs=0.01
    )


def test_a_speakers_own_labels_do_not_reach_their_fusion(tmp_path, rng):
    a, b = rng.normal(2.0 * TRIALS.target, size=(2, len(TRIALS.target)))
    theirs = (TRIALS.model == 0) | (TRIALS.test < 10)
    before, after = (
        Normalised(fused(tmp_path, stored_run(tmp_path, trials, a, {"a": a, "b": b}))).scores(None)
        for trials in (TRIALS, replace(TRIALS, target=TRIALS.target ^ theirs))
    )
    # All trials share one scale and offset, which no ranking depends on.
    expected = np.polyval(np.polyfit(before[theirs], after[theirs], 1), before)
    assert after[theirs] == pytest.approx(expected[theirs], abs=1e-9)
    assert after[~theirs] != pytest.approx(expected[~theirs], abs=1e-3)


def test_pooling_the_fits_costs_a_single_score_nothing(tmp_path, rng):
    x = rng.normal(2.0 * TRIALS.target + rng.normal(size=30)[TRIALS.model])
    pooled = Normalised(fused(tmp_path, stored_run(tmp_path, TRIALS, x, {"none": x}))).scores(None)
    assert (pooled.argsort() == x.argsort()).all()


def test_one_wild_score_does_not_set_the_scale_of_a_fit(tmp_path, rng):
    a, b = rng.normal(2.0 * TRIALS.target, size=(2, len(TRIALS.target)))
    b[0] = 1e5
    run = stored_run(tmp_path, TRIALS, a, {"a": a, "b": b})
    assert eer_of(Normalised(fused(tmp_path, run)).scores(None)) < eer_of(a)


def test_what_the_tuning_run_left_out_is_not_counted_here(tmp_path, rng):
    def noted(trials, name):
        def save(out):
            trials.save(out)
            out.notes.append(Note("speaker", name, "too short"))

        x = rng.normal(2.0 * trials.target)
        return stored_run(tmp_path, trials, x, {"none": x}) | {"protocol": stored(tmp_path, save)}

    run, tuning = noted(TRIALS, "ours"), noted(verification_trials(prefix="t"), "theirs")
    goal = {"name": "eer", "target_prior": 0.01, "false_alarm_rate": 0.01}
    fusing = {"method": "fused", "systems": {"": run}, "tuning": {"": tuning}}
    evaluating = {"run": run, "tuning": tuning, "tuned": None, "objective": goal}
    evaluating |= {"replicates": 0, "costs": UNIT_COSTS}
    for stage, arguments in (fuse, fusing), (evaluate, evaluating):
        with write_artifact(tmp_path / "out.npz") as out:
            out.notes += run["protocol"].notes + tuning["protocol"].notes  # as the runner does
            stage(out, folds=5, seed=0, **arguments)
        assert [note.name for note in out.notes] == ["ours"]


def test_fusion_uses_the_duration_where_it_is_known(tmp_path, rng):
    seconds = rng.uniform(1, 30, len(TRIALS.tests))
    trials = replace(TRIALS, tests=replace(TRIALS.tests, seconds=seconds.tolist()))
    clean = rng.normal(3.0 * trials.target)
    biased = clean + 3 * np.log(seconds)[trials.test]
    run = stored_run(tmp_path, trials, biased, {"none": biased, "wmn": biased})
    assert eer_of(Normalised(fused(tmp_path, run)).scores(None)) < eer_of(clean) + 0.015


def test_too_few_speakers_give_blanks_with_the_reason(tmp_path, rng):
    trials = verification_trials(speakers=5)
    x = rng.normal(2.0 * trials.target)
    run = stored_run(tmp_path, trials, x, {"none": x, "cn": {1: x, 2: x + 1}})
    with pytest.warns(ScorenormWarning, match="`fused` has no scores"):
        run["methods"]["fused"] = fused(tmp_path, run)
    tables = concluded(tmp_path, run)
    for table, method, column in [
        ("eer", "fused", "eer_pct"),
        ("best", "cn", "held_out_value"),
        ("calibration", "none", "cllr"),
    ]:
        row = only(tables[table], method=method)
        assert row[column] is None
        assert "Too few speakers to hold" in row["note"]
    advice = only(tables["recommendation"])
    assert (advice["real"], advice["ties"]) == (None, [])
    assert "needs 10 speakers" in advice["note"]
