"""Systems against each other, and the overall choice."""

from dataclasses import replace

import numpy as np
import pytest
from scored_runs import concluded, only, open_set_trials, stored_run, verification_trials

from scorenorm.metrics.detection import eer
from scorenorm.scores import Decisions, RawScores

TRIALS = verification_trials(20)
NOISE = np.random.default_rng(0).normal(size=len(TRIALS.target))


def systems(folder, scores, **settings):
    runs = [stored_run(folder, TRIALS, each, {"none": each}) for each in scores.values()]
    return concluded(folder, *runs, outlines=[{"system": name} for name in scores], **settings)


def eer_pct(scores, among=True):
    return 100 * eer(scores[TRIALS.target & among], scores[~TRIALS.target & among])


def test_each_pair_has_a_paired_interval_and_the_best_is_recommended(tmp_path):
    scores = {"poor": TRIALS.target + NOISE, "good": 2.5 * TRIALS.target + NOISE}
    tables = systems(tmp_path, scores | {"twin": 3 * scores["good"]})
    assert len(tables["systems"]) == 3
    pair = only(tables["systems"], system="poor", reference_system="good")
    assert pair["difference"] == pytest.approx(eer_pct(scores["poor"]) - eer_pct(scores["good"]))
    assert 0 < pair["difference_low"] < pair["difference"] < pair["difference_high"]
    assert (pair["real"], pair["n_shared_trials"]) == (True, 4000)
    twins = only(tables["systems"], system="good", reference_system="twin")
    assert (twins["difference_low"], twins["difference_high"], twins["real"]) == (0, 0, False)
    overall = only(tables["overall"])
    assert (overall["system"], overall["ties"], overall["candidates"]) == ("good", ["twin"], 3)
    assert overall["held_out_value"] == pytest.approx(eer_pct(scores["good"]))


def test_the_overall_held_out_value_covers_the_choice_of_the_system(tmp_path):
    # Each system suits another half of the speakers, so what wins on some loses on the others.
    skill = np.random.default_rng(0).permutation(20)[TRIALS.model] % 2
    scores = {"a": (1 + 2 * skill) * TRIALS.target + NOISE}
    scores["b"] = 100 * ((3 - 2 * skill) * TRIALS.target + NOISE + 5)
    tables = systems(tmp_path, scores)
    alone = [row["held_out_value"] for row in tables["recommendation"]]
    assert alone == pytest.approx(list(map(eer_pct, scores.values())))
    assert max(alone) + 1 < only(tables["overall"])["held_out_value"] < 31  # the EER at skill 1


def test_an_open_set_is_compared_on_detection_and_identification(tmp_path):
    trials, rng = open_set_trials(), np.random.default_rng(0)
    own = np.arange(400)[:, None] // 10 == np.arange(20)
    # `picky` has no EER to speak of, but only since it misidentifies half of the tests.
    gains = {"fair": 4.5, "picky": np.where(np.arange(400)[:, None] % 2, 20, -20)}
    runs, expected = [], []
    for gain in gains.values():
        watchlist = rng.normal(gain * own)
        won = Decisions.of_winners(trials, watchlist)
        runs.append(stored_run(tmp_path, trials, RawScores(won, watchlist), {"none": won.score}))
        expected.append(np.sum(won.score[won.label == 1] > np.sort(won.score[200:])[-3]) / 2)
    outlines = [{"system": name} for name in gains]
    tables = concluded(tmp_path, *runs, outlines=outlines, task="open_set")
    assert only(tables["eer"], system="picky")["eer_pct"] == 0
    pair = only(tables["systems"], metric="dir_at_fpr1_pct")
    assert [pair["value"], pair["reference_value"]] == pytest.approx(expected)
    assert 0 < pair["difference_low"] < pair["difference"] < pair["difference_high"]
    overall = only(tables["overall"], system="fair")
    assert overall["held_out_low"] < overall["value"] == pair["value"] < overall["held_out_high"]


@pytest.mark.parametrize(("renamed", "compared"), [(2, True), (8, False)])
def test_different_trials_are_compared_on_what_they_share(tmp_path, renamed, compared):
    ids = [name + "'" * (i % 10 < renamed) for i, name in enumerate(TRIALS.tests.ids)]
    order = np.random.default_rng(0).permutation(len(NOISE))
    pairs = {name: getattr(TRIALS, name)[order] for name in ("model", "test", "target")}
    other = replace(TRIALS, tests=replace(TRIALS.tests, ids=ids), **pairs)
    poor, good = TRIALS.target + NOISE, 2.5 * TRIALS.target + NOISE
    runs = [
        stored_run(tmp_path, trials, scores, {"none": scores})
        for trials, scores in ((TRIALS, poor), (other, good[order]))
    ]
    outlines = [{"variant": name, "protocol_variant": name} for name in ("n=1", "n=2")]
    tables = concluded(tmp_path, *runs, outlines=outlines)
    pair, shared = only(tables["systems"]), TRIALS.test % 10 >= renamed
    assert f"{shared.sum():,} of their 4,000 and 4,000" in pair["note"]
    expected = [eer_pct(poor, shared), eer_pct(good, shared)] if compared else [None, None]
    assert [pair["value"], pair["reference_value"]] == pytest.approx(expected)
    assert pair["real"] == (compared or None)
    assert len(tables["overall"]) == 2
