"""Pairs of conditions and the safe recommendation, on Gaussian scores with known answers."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom, norm
from scored_runs import (
    concluded,
    fused,
    only,
    open_set_trials,
    stored,
    stored_run,
    verification_trials,
    with_method,
)

from scorenorm.errors import ScorenormWarning
from scorenorm.evaluation.final_fit import fit_row
from scorenorm.evaluation.safety import most_false_alarms, precedence
from scorenorm.evaluation.scored_run import ScoredRun
from scorenorm.metrics.detection import cllr
from scorenorm.metrics.weighted import Weightings
from scorenorm.norms.normalised import Normalised
from scorenorm.pipeline.stages.fuse import apply_fitted, fuse
from scorenorm.report.advice import advise, summary
from scorenorm.report.findings import Findings
from scorenorm.report.frames import table_frame
from scorenorm.report.safety import UNKNOWN, UNTESTED
from scorenorm.scores import Decisions, RawScores

TRIALS = verification_trials(speakers=40)
CUT = norm.isf(0.01)
PHONES = {"enrol_condition": "phone", "test_condition": "phone"}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def stressed(folder, rng, trials=TRIALS, **methods):
    """A method is its targets' lead, and how far all its scores rise between two phone calls."""

    def run(phones):
        scores = {
            name: rng.normal(lead * trials.target + rise * phones)
            for name, (lead, rise) in methods.items()
        }
        return stored_run(folder, trials, scores["none"], scores)

    return run(0) | {"stressed": {"clean": {"phone": run(0)}, "phone": {"phone": run(1)}}}


def named(trials, models, tests):
    sides = replace(trials.models, conditions=models), replace(trials.tests, conditions=tests)
    return replace(trials, models=sides[0], tests=sides[1])


def findings_of(tables, systems=("a",), tune_on=None):
    run = {"variant": "", "protocol_variant": "", "repeat": 0, "enrol_utterances": None}
    outline = {"name": "e", "task": "verification", "synthetic": False, "repeats": 1}
    outline |= {"tune_on": tune_on, "target_prior": 0.01, "false_alarm_rate": 0.01}
    outline["effective_prior"] = 0.01
    outline["runs"] = [run | {"system": name, "fusion": False} for name in systems]
    return Findings(outline, {name: table_frame(name, rows) for name, rows in tables.items()})


def test_the_best_row_that_holds_is_recommended_beside_the_best_on_pooled_trials(tmp_path, rng):
    run = stressed(tmp_path, rng, none=(2, 0), tnorm=(3, 0), snorm=(4, 1.5))
    tables = concluded(tmp_path, run)
    advice = only(tables["recommendation"])
    assert (advice["method"], advice["pooled_method"]) == ("tnorm", "snorm")
    assert advice["threshold"] == advice["unraised_threshold"] == pytest.approx(CUT, abs=0.1)
    assert advice["pooled_worst_fa_pct"] == pytest.approx(100 * norm.sf(CUT - 1.5), abs=3)
    missed = ScoredRun(**run).scores("snorm", None)[TRIALS.target] < CUT
    assert advice["pooled_fr_pct"] == pytest.approx(100 * missed.mean(), abs=1)
    own = [row for row in tables["conditions"] if row["method"] == "tnorm"]
    assert advice["worst_fa_pct"] == max(row["actual_fa_pct"] for row in own) < 1.4
    assert advice["held_out_worst_fa_pct"] == pytest.approx(advice["worst_fa_pct"])
    assert advice["held_out_value"] == pytest.approx(100 * norm.sf(1.5), abs=1.5)
    for row in own:
        assert row["eer_low_pct"] < row["eer_pct"] < row["eer_high_pct"]
        assert row["eer_pct"] == pytest.approx(100 * norm.sf(1.5), abs=2)
        assert row["cllr_low"] < row["cllr"] < row["cllr_high"]
        assert row["actual_fr_pct"] == pytest.approx(100 * norm.cdf(CUT - 3), abs=6)

    findings = findings_of(tables)
    said = advise(findings, findings.rivals[0], overall=True)
    assert said.headline.startswith("Use T-norm, the best whose false alarms hold")
    for text in " ".join(said.sentences), summary([findings]):
        assert f"with {advice['worst_fa_pct']:.2f} %" in text
        assert f"with {advice['worst_fr_pct']:.2f} %" in text
        assert "Best on the pooled trials is S-norm" in text and UNKNOWN not in text
    assert not advice["ties"] and "significantly worse" not in " ".join(said.details)
    assert set(findings.against_recommended["reference_method"]) == {"tnorm"}


def test_without_a_threshold_nothing_is_said_to_hold(tmp_path, rng):
    run = stressed(tmp_path, rng, none=(2, 0), tnorm=(3, 0), snorm=(4, 1.5))
    tables = concluded(tmp_path, run)
    only(tables["recommendation"]).update(threshold=None, unraised_threshold=None)
    findings = findings_of(tables)
    said = advise(findings, findings.rivals[0], overall=True)
    assert "seems the safest" in said.headline
    assert UNTESTED in said.sentences and UNTESTED in summary([findings])


def test_if_no_row_holds_the_one_that_misses_least_when_raised_is_recommended(tmp_path, rng):
    run = stressed(tmp_path, rng, none=(2, 1), tnorm=(4, 0.7), snorm=(5, 3))
    tables = concluded(tmp_path, run)
    advice = only(tables["recommendation"])
    assert (advice["method"], advice["pooled_method"]) == ("tnorm", "snorm")
    assert advice["threshold"] == pytest.approx(CUT + 0.7, abs=0.1)
    assert advice["worst_fa_pct"] == pytest.approx(1, abs=0.3)
    assert advice["actual_fr_pct"] == pytest.approx(100 * norm.cdf(CUT + 0.7 - 4), abs=5)
    for method, rise in ("tnorm", 0.7), ("snorm", 3):
        pair = only(tables["conditions"], method=method, **PHONES)
        assert pair["unraised_fa_pct"] == pytest.approx(100 * norm.sf(CUT - rise), abs=2.5)
        bundled = fit_row(ScoredRun(**run), None, method, None, 0.01)[1].value
        assert bundled == pytest.approx(CUT + rise, abs=0.1)
        tabled = [row for t in ("calibration", "groups") for row in tables[t]] + [pair]
        assert {row["threshold"] for row in tabled if row["method"] == method} == {bundled}


@pytest.mark.parametrize("false_alarms", [0.0199, 0.0201])
def test_near_the_limit_the_figures_are_those_of_the_published_threshold(
    tmp_path, rng, false_alarms
):
    """By themselves, some of the fits would raise their threshold and the others would not."""
    clean, phones = rng.normal(2.5 * TRIALS.target, size=(2, len(TRIALS.target)))
    strangers = ~TRIALS.target
    cut = np.quantile(clean[strangers], 0.99, method="weibull")
    phones += cut - np.quantile(phones[strangers], 1 - false_alarms)
    run, other = (stored_run(tmp_path, TRIALS, s, {"none": s}) for s in (clean, phones))
    tables = concluded(tmp_path, run | {"stressed": {"phone": {"phone": other}}})
    advice = only(tables["recommendation"])
    assert (advice["threshold"] > advice["unraised_threshold"]) == (false_alarms > 0.02)
    accepted, by_phone = (each >= advice["threshold"] for each in (clean, phones))
    assert advice["worst_fa_pct"] == pytest.approx(100 * by_phone[strangers].mean(), abs=0.15)
    assert advice["actual_fa_pct"] == pytest.approx(100 * accepted[strangers].mean(), abs=0.08)
    assert advice["actual_fr_pct"] == pytest.approx(100 * np.mean(~accepted[~strangers]), abs=2)
    assert 1.2 < advice["held_out_worst_fa_pct"] < 1.9


def test_a_threshold_that_holds_by_rejecting_most_targets_is_not_advised(tmp_path, rng):
    findings = findings_of(concluded(tmp_path, stressed(tmp_path, rng, none=(4, 5))))
    assert "rejects most targets" in advise(findings, findings.rivals[0]).headline
    assert "No one threshold serves these conditions" in summary([findings])


def test_the_terminal_names_no_unsafe_method_as_a_tie(tmp_path, rng):
    clean = rng.normal(3.0 * TRIALS.target)
    methods = dict.fromkeys(["none", "tnorm", "snorm"], clean)
    phones = stored_run(tmp_path, TRIALS, clean, methods | {"none": clean + 2})
    run = stored_run(tmp_path, TRIALS, clean, methods) | {"stressed": {"phone": {"phone": phones}}}
    said = summary([findings_of(concluded(tmp_path, run))])
    assert said.splitlines()[1].split("  ")[-1] == "snorm" and "is raw scores (EER" in said


def test_the_system_is_chosen_for_safety_too(tmp_path, rng):
    runs = stressed(tmp_path, rng, none=(4, 1.5)), stressed(tmp_path, rng, none=(3, 0))
    tables = concluded(tmp_path, *runs, outlines=[{"system": "a"}, {"system": "b"}])
    overall = only(tables["overall"])
    assert (overall["system"], overall["pooled_system"]) == ("b", "a")
    assert overall["held_out_value"] == pytest.approx(overall["value"])
    assert overall["held_out_worst_fa_pct"] == pytest.approx(overall["worst_fa_pct"])
    findings = findings_of(tables, "ab")
    said = " ".join(advise(findings, findings.rivals[0], overall=True).sentences)
    assert 'is system "a" with' in said and "significantly worse" not in said


def test_a_threshold_never_sees_the_speakers_that_it_is_tested_on(tmp_path, rng):
    """Only one caller's phone scores rise. The fits that are tested on him know nothing of it."""
    clean = rng.normal(3.0 * TRIALS.target)
    caller = TRIALS.test < 10
    runs = [stored_run(tmp_path, TRIALS, s, {"none": s}) for s in (clean, clean + 50 * caller)]
    tables = concluded(tmp_path, runs[0] | {"stressed": {"phone": {"phone": runs[1]}}})
    pair = only(tables["conditions"], **PHONES)
    assert pair["threshold"] > 40
    assert pair["actual_fa_pct"] >= 100 * caller.mean()


@pytest.mark.parametrize("tuning_knows", [True, False])
def test_tune_on_alone_sets_the_row_and_the_threshold(tmp_path, rng, tuning_knows):
    run = stressed(tmp_path, rng, none=(3, 2), snorm=(4, 1))
    tuning = stressed(tmp_path, rng, verification_trials(prefix="t"), none=(3, 0), snorm=(4, 1))
    tables = concluded(tmp_path, run, tuning=tuning | ({} if tuning_knows else {"stressed": {}}))
    advice = only(tables["recommendation"])
    assert advice["method"] == ("none" if tuning_knows else "snorm")
    assert advice["threshold"] == pytest.approx(CUT, abs=0.1)
    rise = 2 if tuning_knows else 1
    assert advice["worst_fa_pct"] == pytest.approx(100 * norm.sf(CUT - rise), abs=4)
    assert "does not hold there" in summary([findings_of(tables, tune_on="dev")])


def test_a_learnt_row_is_raised_on_the_scale_of_its_published_weights(tmp_path, rng):
    run = stressed(tmp_path, rng, none=(2, 1), snorm=(2, 1))
    parts = {"stressed": run.pop("stressed")}
    fitted = fused(tmp_path, run)
    for tests in parts["stressed"].values():
        given = {"fitted": fitted, "systems": {"": tests["phone"]}, "folds": 5, "seed": 0}
        applied = stored(tmp_path, apply_fitted, method="fused", **given)
        tests["phone"] = with_method(tests["phone"], "fused", applied)
    scored = ScoredRun(**with_method(run, "fused", fitted) | parts)
    threshold = fit_row(scored, None, "fused", None, 0.01)[1]
    phones = scored.stressed["phone", "phone"]
    served = phones.training_scores(scored.rows[-1], phones)[~TRIALS.target]
    assert threshold.accepts(served).mean() == pytest.approx(0.01, abs=0.003)


def test_stressed_durations_are_kept_near_the_fitted_ones_as_in_a_bundle(tmp_path, rng):
    """Weights fitted on tests of 2 to 20 s take any shorter test for one of 1 s."""
    seconds = np.geomspace(2, 20, len(TRIALS.tests))
    scores = rng.normal(2.0 * TRIALS.target + np.log(seconds)[TRIALS.test])

    def run(seconds):
        tests = replace(TRIALS.tests, seconds=np.broadcast_to(seconds, len(TRIALS.tests)).tolist())
        return stored_run(tmp_path, replace(TRIALS, tests=tests), scores, {"none": scores})

    given = {"method": "fused", "fitted": fused(tmp_path, run(seconds)), "folds": 5, "seed": 0}
    shortest, limit, longer = (
        Normalised(stored(tmp_path, apply_fitted, systems={"": run(each)}, **given), "fused")
        for each in (0.3, 1, 1.5)
    )
    assert shortest.scores(None) == pytest.approx(limit.scores(None))
    assert (limit.scores(None) > longer.scores(None) + 0.1).all()


def test_named_conditions_are_paired_and_a_small_pair_is_blank_with_its_reason(tmp_path, rng):
    tests = ["rare"] + ["clean", "phone"] * 199 + ["clean"]
    trials = named(TRIALS, ["clean", "phone"] * 20, tests)
    both = (trials.model % 2 == 1) & (np.array(tests)[trials.test] == "phone")
    scores = rng.normal(3.0 * trials.target + 2 * both)
    tables = concluded(tmp_path, stored_run(tmp_path, trials, scores, {"none": scores}))
    assert len(tables["conditions"]) == 6
    pair = only(tables["conditions"], **PHONES)
    assert pair["n_nontarget"] == (both & ~trials.target).sum()
    counted = 100 * (scores[both & ~trials.target] >= pair["unraised_threshold"]).mean()
    assert pair["unraised_fa_pct"] == pytest.approx(counted, abs=0.4) and counted > 3
    assert pair["actual_fa_pct"] == pytest.approx(1, abs=0.4)
    fit = only(tables["calibration"])
    llrs = [fit["slope"] * scores[both & (trials.target == t)] + fit["offset"] for t in (1, 0)]
    assert pair["cllr"] == pytest.approx(cllr(*llrs), rel=0.05)
    rare = only(tables["conditions"], enrol_condition="phone", test_condition="rare")
    assert rare["eer_pct"] is rare["actual_fa_pct"] is None and "Too few trials" in rare["note"]


def test_hundreds_of_conditions_give_a_bounded_table_and_raise_nothing_by_chance(tmp_path, rng):
    trials = named(TRIALS, [f"m{n % 4}" for n in range(40)], [f"t{n % 100}" for n in range(400)])
    scores = rng.normal(3.0 * trials.target)
    with pytest.warns(ScorenormWarning):
        tables = concluded(tmp_path, stored_run(tmp_path, trials, scores, {"none": scores}))
    assert len(tables["conditions"]) == 4 * 51
    assert sum(row["n_nontarget"] for row in tables["conditions"]) == (~trials.target).sum()
    advice = only(tables["recommendation"])
    assert advice["threshold"] == advice["unraised_threshold"]


def test_an_open_set_under_stress_counts_its_own_winners(tmp_path, rng):
    trials = open_set_trials(20, 40, tests_each=20)
    own = np.arange(len(trials.tests))[:, None] // 20 == np.arange(20)

    def run(watchlist):
        raw = RawScores(Decisions.of_winners(trials, watchlist), watchlist)
        return stored_run(tmp_path, trials, raw, {"none": raw.decisions.score})

    phones = rng.normal(2.0 * own + 1)
    both = run(rng.normal(5.0 * own)) | {"stressed": {"phone": {"phone": run(phones)}}}
    pair = only(concluded(tmp_path, both, task="open_set")["conditions"], **PHONES)
    wrong = phones[:400].argmax(axis=1) != np.arange(400) // 20
    assert pair["osie_pct"] == pytest.approx(100 * wrong.mean())
    assert pair["threshold"] == pytest.approx(1 + norm.ppf(0.99 ** (1 / 20)), abs=0.3)
    assert pair["unraised_fa_pct"] > 10 and pair["actual_fa_pct"] < 2


def test_without_conditions_one_sentence_says_so(tmp_path, rng):
    scores = rng.normal(3.0 * TRIALS.target)
    tables = concluded(tmp_path, stored_run(tmp_path, TRIALS, scores, {"none": scores}))
    assert not tables["conditions"] and only(tables["recommendation"])["worst_fa_pct"] is None
    findings = findings_of(tables)
    assert (
        UNKNOWN in summary([findings]) and UNKNOWN in advise(findings, findings.rivals[0]).sentences
    )
    assert not only(tables["claims"], claim="steadier_under_mismatch")["tested"]


def test_a_fusion_of_systems_with_too_few_speakers_to_fit_is_blank(tmp_path, rng):
    trials = named(verification_trials(4), ["clean", "phone"] * 2, ["clean", "phone"] * 20)
    members = {name: stored_run(tmp_path, trials, rng.normal(trials.target), {}) for name in "ab"}
    with pytest.warns(ScorenormWarning):
        none = stored(tmp_path, fuse, method="none", systems=members, tuning=None, folds=5, seed=0)
    tables = concluded(tmp_path, with_method(members["a"], "none", none))
    advice = only(tables["recommendation"])
    assert advice["method"] is None and "Too few speakers" in advice["note"]


@pytest.mark.parametrize(
    ("raw", "normalised", "verdict"), [(1, 0, "holds"), (0, 1, "contradicted"), (1, 1, "undecided")]
)
def test_the_claim_of_a_steadier_threshold(tmp_path, rng, raw, normalised, verdict):
    clean = rng.normal(3.0 * TRIALS.target)
    phones = {"none": clean + raw, "tnorm": clean + normalised}
    run = stored_run(tmp_path, TRIALS, clean, {"none": clean, "tnorm": clean})
    run["stressed"] = {"phone": {"phone": stored_run(tmp_path, TRIALS, clean, phones)}}
    claim = only(concluded(tmp_path, run)["claims"], claim="steadier_under_mismatch")
    assert claim["verdict"] == verdict
    expected = 100 * (norm.sf(CUT - normalised) - norm.sf(CUT - raw))
    assert claim["difference"] == pytest.approx(expected, abs=1)


def test_a_rate_holds_up_to_twice_the_wanted_one_or_while_chance_explains_it():
    most = most_false_alarms(np.array([5, 50, 300, 10_000]), 0.01)
    assert np.floor(most).tolist() == [np.inf, *binom.ppf(1 - 0.025 / 3, [50, 300], 0.01), 200]


@pytest.mark.parametrize(
    ("standings", "passed_over"),
    [
        ([[1, 1, 4, 0.1], [1, 1, 0, 0.2]], [True, False]),  # chance excuses it, yet it is worse
        ([[1, 1, 1, 0.1], [1, 1, 0, 0.2]], [False, False]),
        ([[1, 1, 4, 0.2], [1, 2, 9, 0.1]], [False, True]),
        ([[1, 1, 0, 0.99], [1, 2, 9, 0.3]], [True, True]),  # it holds by accepting nobody
    ],
)
def test_a_row_that_only_seems_to_hold_does_not_come_first(standings, passed_over):
    assert precedence(np.array(standings))[1].tolist() == passed_over


def test_weighted_means_equal_brute_force(rng):
    counts = rng.integers(1, 4, (6, 3), np.uint8)
    first, second, target = rng.integers(6, size=50), rng.integers(-1, 6, 50), np.arange(50) < 20
    values = rng.random(50)
    weights = counts[first] * np.where(second[:, None] < 0, 1, counts[second])
    expected = [values[c] @ weights[c] / weights[c].sum(axis=0) for c in (~target, target)]
    means = Weightings(counts, first, second, target, ~target).class_means(values)
    np.testing.assert_allclose(means, expected, rtol=1e-5)
