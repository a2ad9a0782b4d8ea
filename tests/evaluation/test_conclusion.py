from dataclasses import replace
from statistics import mean, stdev
from typing import get_args

import numpy as np
import pytest
from scored_runs import concluded, only, open_set_trials, stored_run, verification_trials

from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.evaluation.contrast import Contrast, Estimate
from scorenorm.evaluation.tables import Conclusion
from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.metrics.detection import eer
from scorenorm.metrics.summary import summarise
from scorenorm.scores import Decisions, RawScores

TRIALS = verification_trials()
NOISE, OTHER_NOISE = np.random.default_rng(0).normal(size=(2, len(TRIALS.target)))


def apart(separation, noise=NOISE):
    return separation * TRIALS.target + noise


def open_set_run(folder, separation):
    trials = open_set_trials()
    own = np.arange(400)[:, None] // 10 == np.arange(20)
    watchlist = np.random.default_rng(0).normal(separation * own)
    decisions = Decisions.of_winners(trials, watchlist)
    ranked = np.sort(watchlist)
    methods = {"none": decisions.score, "ucn": {3: ranked[:, -1] - ranked[:, -4:-1].mean(axis=1)}}
    methods["asnorm1"] = {2: decisions.score + decisions.label}
    return stored_run(folder, trials, RawScores(decisions, watchlist), methods), watchlist, own


def test_rows_equal_what_the_eval_command_computes(tmp_path):
    tables = concluded(tmp_path, stored_run(tmp_path, TRIALS, apart(1), {"wmn": apart(2)}))
    speakers = TrialSpeakers.of_sides(
        TRIALS.models.speakers, TRIALS.tests.speakers, TRIALS.model, TRIALS.test
    )
    alone = summarise(apart(2), TRIALS.target.astype(int), speakers=speakers, replicates=300)
    assert alone.items() <= only(tables["eer"]).items()
    women = TRIALS.test // 10 % 2 == 0
    expected = eer(apart(2)[women & TRIALS.target], apart(2)[women & ~TRIALS.target])
    assert only(tables["groups"], group="f")["eer_pct"] == pytest.approx(100 * expected)


def test_recommendation_names_the_gain_and_the_ties(tmp_path):
    methods = {"cn": {1: apart(1.5), 2: apart(3), 3: apart(2.99)}, "wmn": apart(1.5)}
    methods["tnorm"] = apart(2.8, OTHER_NOISE)
    tables = concluded(tmp_path, stored_run(tmp_path, TRIALS, apart(1), methods))
    advice, best = only(tables["recommendation"]), min(row["eer_pct"] for row in tables["eer"])
    assert {advice["method"], *advice["ties"]} == {"cn", "tnorm"}
    assert advice["value"] == best
    # `none` is not listed, but is still the baseline.
    raw = 100 * eer(apart(1)[TRIALS.target], apart(1)[~TRIALS.target])
    assert advice["gain"] == pytest.approx(raw - best)
    assert 0 < advice["gain_low"] < advice["gain"] < advice["gain_high"]
    assert only(tables["comparisons"], method="wmn", against="best")["real"]
    assert only(tables["comparisons"], method="wmn", against="none")["difference_high"] < 0


def test_pairing_finds_a_gain_that_overlapping_intervals_hide(tmp_path):
    tables = concluded(
        tmp_path, stored_run(tmp_path, TRIALS, apart(2), {"none": apart(2), "wmn": apart(2.2)})
    )
    raw, better = tables["eer"]
    assert raw["eer_low_pct"] < better["eer_high_pct"]
    assert only(tables["comparisons"], against="none")["real"]


@pytest.mark.parametrize(
    ("bounds", "real", "close"),
    [
        ((-1, 0.9), False, True),
        ((-0.9, -0.1), True, True),
        ((-2, 0), False, None),
        ((-3, -1.1), True, False),
        (None, None, None),
    ],
)
def test_real_and_close(bounds, real, close):
    first, second = (Estimate("", value, np.empty(0), "", 0, 1) for value in (9.5, 10))
    contrast = Contrast(first, second, bounds)
    assert (contrast.significant, contrast.close) == (real, close)


def test_two_perfect_rows_are_not_declared_close(tmp_path):
    run = stored_run(tmp_path, TRIALS, apart(50), {"none": apart(50), "wmn": apart(60)})
    tables = concluded(tmp_path, run)
    row = only(tables["comparisons"], against="none")
    assert (row["difference"], row["difference_low"], row["close"]) == (0, None, None)
    assert only(tables["recommendation"])["method"] == "none"


@pytest.mark.parametrize(
    ("objective", "method"), [("eer", "wide"), ("min_dcf", "narrow"), ("miss_at_fa", "narrow")]
)
def test_the_objective_decides_what_is_recommended(tmp_path, objective, method):
    impostors_with_a_tail = apart(5) + 10 * (~TRIALS.target & (OTHER_NOISE > 1.9))
    methods = {"wide": impostors_with_a_tail, "narrow": apart(2.5)}
    run = stored_run(tmp_path, TRIALS, apart(1), methods)
    tables = concluded(tmp_path, run, name=objective)
    assert only(tables["recommendation"])["method"] == method
    assert only(tables["claims"], claim="best_depends_on_operating_point")["verdict"] == "holds"


def test_an_objective_that_the_trials_cannot_measure_warns(tmp_path):
    with pytest.warns(ScorenormWarning, match="2 false alarms among 200 non-target"):
        concluded(tmp_path, open_set_run(tmp_path, 3)[0], task="open_set", name="miss_at_fa")


def test_repeats_give_mean_and_spread_and_one_recommendation(tmp_path):
    runs = [stored_run(tmp_path, TRIALS, apart(1), {"wmn": apart(d)}) for d in (2, 2.5, 3)]
    tables = concluded(tmp_path, *runs, outlines=[{"repeat": r} for r in range(3)])
    eers, row = [row["eer_pct"] for row in tables["eer"]], only(tables["repeats"])
    assert (row["eer_mean_pct"], row["eer_std_pct"]) == pytest.approx((mean(eers), stdev(eers)))
    assert only(tables["recommendation"])["value"] == pytest.approx(mean(eers))


def test_open_set_tables(tmp_path):
    run, watchlist, own = open_set_run(tmp_path, 3)
    repeats = [{"repeat": 0}, {"repeat": 1}]
    tables = concluded(tmp_path, run, run, outlines=repeats, task="open_set", false_alarm_rate=0.1)
    for table, records in Conclusion.__annotations__.items():  # every column is filled somewhere
        for column in get_args(records)[0].__annotations__:
            filled = any(row[column] is not None for row in tables[table])
            no_spread = table == "repeats" and "std" in column  # the two repeats are one run
            idle = table in ("weights", "systems", "variants", "conditions", "text", "text_methods")
            # These need a cohort of vectors, conditions or `tune_on`.
            idle |= column in ("cohort_members", "cohort_speakers", "unraised_threshold")
            idle |= any(word in column for word in ("worst", "pooled", "tuning"))
            assert filled != no_spread or idle, (table, column)
    for row in tables["eer"][:2]:
        whole = only(tables["watchlist"], method=row["method"], enrolled=20, repeat=0)
        assert (whole["eer_pct"], whole["osie_pct"]) == (row["eer_pct"], row["osie_pct"])
    osies = [row["osie_pct"] for row in tables["watchlist"] if row["method"] == "none"]
    assert osies[0] < osies[3] / 2
    claim = only(tables["claims"], claim="open_set_harder")
    assert claim["verdict"] == "holds"
    verification = 100 * eer(watchlist[own], watchlist[200:])
    assert claim["difference"] == pytest.approx(tables["eer"][0]["eer_pct"] - verification)


def test_when_every_enrolled_test_is_misidentified_there_is_no_eer(tmp_path):
    with pytest.warns(ScorenormWarning, match="all 200 tests .* misidentified"):
        tables = concluded(tmp_path, open_set_run(tmp_path, -20)[0], task="open_set")
    assert {(row["eer_pct"], row["osie_pct"]) for row in tables["eer"]} == {(None, 100)}
    assert only(tables["recommendation"])["method"] is None
    assert {claim["verdict"] for claim in tables["claims"]} == {"undecided"}


def test_a_list_of_one_class_is_refused(tmp_path):
    trials = replace(TRIALS, target=np.zeros_like(TRIALS.target))
    with pytest.raises(ScorenormError, match="no target trials"):
        concluded(tmp_path, stored_run(tmp_path, trials, NOISE, {"none": NOISE}))


def test_distances_warn_once(tmp_path):
    run = stored_run(tmp_path, TRIALS, apart(-2), {"none": apart(-2), "cn": {1: apart(-2)}})
    with pytest.warns(ScorenormWarning, match="'none', 'cn' .* flipped") as caught:
        concluded(tmp_path, run)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("sizes", "blur", "verdict", "words"),
    [
        ((1, 13, 19), 0, "holds", "K = 13"),
        ((1, 13, 19), 5, "contradicted", "K = 13"),
        ((1, 5), 0, "undecided", "near 13"),
        ((19,), 0, "undecided", "cannot differ"),
    ],
)
def test_convergence_is_judged_at_two_thirds_of_the_list(tmp_path, sizes, blur, verdict, words):
    run, watchlist, _ = open_set_run(tmp_path, 3)
    raw, best = RawScores.load(run["raw"]), watchlist.max(axis=1)
    raw = replace(raw, closeness=np.zeros((20, 20)))
    methods = {"cn": dict.fromkeys(sizes, best + blur * NOISE[:400])}
    methods["ucn"] = dict.fromkeys(sizes, best)
    run = stored_run(tmp_path, open_set_trials(), raw, methods)
    claim = only(concluded(tmp_path, run, task="open_set")["claims"], claim="cn_ucn_converge")
    assert claim["verdict"] == verdict
    assert words in claim["evidence"]
