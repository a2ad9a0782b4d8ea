"""Each claim on made-up scores in which it is plainly true, and plainly false."""

import numpy as np
import pytest
from scored_runs import concluded, only, stored_run, verification_trials

TRIALS = verification_trials()
NOISE, OTHER_NOISE = np.random.default_rng(0).normal(size=(2, len(TRIALS.target)))
POOR, FAIR, GOOD = (separation * TRIALS.target + NOISE for separation in (1, 2, 3))
# About as good as FAIR at the EER, but with impostors that outscore every target.
TAILED = 2.2 * TRIALS.target + NOISE + 10 * (~TRIALS.target & (OTHER_NOISE > 1.9))


def claim(folder, name, *methods, task="verification", outlines=({},)):
    runs = [stored_run(folder, TRIALS, each.get("none", FAIR), each) for each in methods]
    return only(concluded(folder, *runs, task=task, outlines=outlines)["claims"], claim=name)


@pytest.mark.parametrize(
    ("name", "methods", "if_true", "if_false"),
    [
        ("normalisation_beats_raw", lambda x: {"cn": {1: POOR, 2: x}}, GOOD, POOR),
        ("cn_worse_at_small_k", lambda x: {"cn": {1: x, 2: GOOD}, "ucn": {1: FAIR}}, POOR, GOOD),
        ("wmn_close_to_ucn", lambda x: {"wmn": x, "ucn": {1: POOR, 2: FAIR}}, FAIR + 1, GOOD),
        ("tnorm_worse", lambda x: {"tnorm": x, "ucn": {1: POOR, 2: FAIR}}, POOR, GOOD),
        ("utterance_tnorm_gains_nothing", lambda x: {"tnorm": {2: GOOD, 5: x}}, FAIR + 1, GOOD),
        ("utterance_tnorm_gains_nothing", lambda x: {"tnorm": {5: x}}, POOR, GOOD),
        ("phoneme_tnorm_gains", lambda x: {"tnorm_phone": {5: x}}, GOOD, POOR),
        ("phoneme_tnorm_gains", lambda x: {"none_phone": x, "tnorm_phone": {5: FAIR}}, POOR, GOOD),
        (
            "state_tnorm_gains_more",
            lambda x: {"tnorm_phone": {5: FAIR}, "tnorm_state": {5: x}},
            GOOD,
            POOR,
        ),
        ("gains_larger_at_fa1", lambda x: {"none": x, "tnorm_state": {5: FAIR}}, TAILED, POOR),
    ],
)
def test_claims_between_methods(tmp_path, name, methods, if_true, if_false):
    assert claim(tmp_path, name, methods(if_true), task="prompted")["verdict"] == "holds"
    assert claim(tmp_path, name, methods(if_false), task="prompted")["verdict"] == "contradicted"


def test_a_difference_within_its_interval_is_undecided(tmp_path):
    alike = 2 * TRIALS.target + OTHER_NOISE
    found = claim(tmp_path, "tnorm_worse", {"tnorm": alike, "ucn": {1: FAIR}})
    assert (found["verdict"], found["tested"]) == ("undecided", True)
    assert found["difference_low"] < 0 < found["difference_high"]
    assert f"{found['difference']:+.2f} points" in found["evidence"]


def test_a_method_that_wins_everywhere_contradicts_the_operating_point(tmp_path):
    found = claim(tmp_path, "best_depends_on_operating_point", {"wmn": GOOD, "tnorm": POOR})
    assert found["verdict"] == "contradicted"


def test_a_method_that_ties_at_both_points_leaves_the_operating_point_undecided(tmp_path):
    found = claim(tmp_path, "best_depends_on_operating_point", {"wmn": GOOD, "tnorm": GOOD + 1})
    assert found["verdict"] == "undecided"
    assert found["evidence"].count("not ruled out as best: tnorm, wmn") == 2


@pytest.mark.parametrize(("mllr", "verdict"), [(GOOD, "holds"), (POOR, "contradicted")])
def test_adaptations_meet_at_the_best_of_their_grids(tmp_path, mllr, verdict):
    kinds = "mllr", "mllr", "baum_welch", "map"
    outlines = [
        {"system": f"s{i}", "system_settings": {"type": "hmm", "adaptation": k}}
        for i, k in enumerate(kinds)
    ]
    runs = [{"none": scores} for scores in (POOR, mllr, FAIR, GOOD)]
    found = claim(tmp_path, "mllr_beats_baum_welch", *runs, task="prompted", outlines=outlines)
    assert found["verdict"] == verdict


@pytest.mark.parametrize(("most", "verdict"), [(GOOD, "holds"), (POOR, "contradicted")])
def test_most_enrolment_meets_least(tmp_path, most, verdict):
    outlines = [
        {
            "variant": f"enrol_utterances={n} gaussians=8",
            "protocol_settings": {"enrol_utterances": n},
        }
        for n in (96, 6, 24)
    ]
    runs = [{"none": scores} for scores in (most, FAIR, FAIR)]
    found = claim(tmp_path, "more_enrolment_helps", *runs, task="prompted", outlines=outlines)
    assert (found["verdict"], found["variant"]) == (verdict, "gaussians=8")


def test_all_claims_are_listed_with_what_they_lack(tmp_path):
    run = stored_run(tmp_path, TRIALS, FAIR, {"cn": {5: FAIR}, "ucn": {5: GOOD}})
    claims = concluded(tmp_path, run)["claims"]
    assert len({each["claim"] for each in claims}) == len(claims) == 14
    assert {each["verdict"] for each in claims if not each["tested"]} == {"undecided"}
    assert "cohort size 1" in only(claims, claim="cn_worse_at_small_k")["evidence"]
    assert "wmn" in only(claims, claim="wmn_close_to_ucn")["evidence"]


def test_a_fusions_baseline_is_not_called_raw_scores(tmp_path):
    outlines = [{"system_settings": {"type": "fusion", "of": ["a", "b"]}}]
    found = claim(tmp_path, "normalisation_beats_raw", {"cn": {1: GOOD}}, outlines=outlines)
    assert found["statement"] == "Normalisation beats no normalisation."
