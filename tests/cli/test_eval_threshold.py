"""`scorenorm eval` on a running service's scores."""

import json

import numpy as np
import pytest
from scipy.stats import binomtest
from typer.testing import CliRunner

from scorenorm.cli.main import app
from scorenorm.errors import ScorenormError
from scorenorm.metrics.detection import actual_dcf, cllr

SCORES = np.random.default_rng(0).normal(size=600).round(4)
CALLERS = np.arange(600) // 10  # ten calls each; the first 20 are enrolled


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "utt2spk").write_text("".join(f"c{i} s{s}\n" for i, s in enumerate(CALLERS)))
    return tmp_path


def evaluated(*arguments):
    result = CliRunner().invoke(
        app, ["eval", *map(str, arguments), "--json"], catch_exceptions=False
    )
    return json.loads(result.stdout)


def applied(folder, winners, scores):
    lines = [
        f"c{i},{winner},{score},{2 * score - 3},{score >= 1.5}\n"
        for i, (winner, score) in enumerate(zip(winners, scores, strict=True))
    ]
    (folder / "calls.csv").write_text("test,speaker,score,llr,accepted\n" + "".join(lines))
    return "calls.csv"


@pytest.mark.filterwarnings("ignore:.*taken to be all")
def test_what_apply_prints_is_labelled_by_the_speakers(folder):
    winners, scores = [f"s{s % 20}" for s in CALLERS], SCORES + 3 * (CALLERS < 20)
    winners[0], winners[-1] = "s1", "never called"
    options = "--speakers", "utt2spk", "--open-set", "--threshold", scores[300]
    row = evaluated(applied(folder, winners, scores), *options)
    assert (row["n_target"], row["n_nontarget"], row["osie_pct"]) == (199, 400, 0.5)
    assert row["actual_fa_pct"] == pytest.approx(100 * np.mean(scores[200:] >= scores[300]))
    assert row["actual_fr_pct"] == pytest.approx(100 * np.mean(scores[1:200] < scores[300]))
    assert row["actual_fa_low_pct"] < row["actual_fa_pct"] < row["actual_fa_high_pct"]
    llrs = 2 * scores[1:200] - 3, 2 * scores[200:] - 3
    assert [row["cllr"], row["actual_dcf"]] == pytest.approx([cllr(*llrs), actual_dcf(*llrs)])


def test_files_by_class_are_judged_by_their_llr_column(folder):
    (folder / applied(folder, ["anna"] * 600, SCORES + 2)).rename(folder / "targets.csv")
    row = evaluated(
        "--targets", "targets.csv", "--nontargets", applied(folder, ["anna"] * 600, SCORES)
    )
    assert row["cllr"] == pytest.approx(cllr(2 * SCORES + 1, 2 * SCORES - 3))


def test_strangers_alone_give_an_interval_that_knows_their_speakers(folder):
    scores = SCORES / 10 + 2 * (CALLERS < 3)
    calls = "--nontargets", applied(folder, ["anna"] * 600, scores), "--threshold", 1.5
    by_call, by_speaker = evaluated(*calls), evaluated(*calls, "--speakers", "utt2spk")
    assert (by_speaker["actual_fa_pct"], by_speaker["actual_fr_pct"]) == (5, None)
    for row, exact in (by_call, binomtest(30, 600)), (by_speaker, binomtest(3, 60)):
        assert row["actual_fa_high_pct"] == pytest.approx(
            100 * exact.proportion_ci().high, rel=0.05
        )
    assert "--speakers" in by_call["threshold_note"]
    assert not by_speaker["threshold_note"]


@pytest.mark.parametrize(("label", "rate"), [("nontarget", "fa"), ("target", "fr")])
def test_one_class_needs_a_threshold_and_has_a_bound_without_errors(folder, label, rate):
    (folder / "scores").write_text("".join(f"{score} {label}\n" for score in SCORES))
    row = evaluated("scores", "--threshold", 9 if rate == "fa" else -9)
    assert (row[f"actual_{rate}_pct"], row[f"actual_{rate}_low_pct"]) == (0, 0)
    assert row[f"actual_{rate}_high_pct"] == pytest.approx(100 * (1 - 0.025 ** (1 / 600)))
    with pytest.raises(ScorenormError, match="needs both"):
        evaluated("scores")


@pytest.mark.parametrize(("offset", "doubted"), [(0, False), (5, True)])
def test_scores_are_read_as_llrs_with_a_note_if_they_are_not(folder, offset, doubted):
    target = CALLERS < 30
    llrs = 2 * (SCORES + 2 * target) - 2 + offset
    (folder / "scores").write_text("".join(f"{s} {t}\n" for s, t in zip(llrs, target, strict=True)))
    row = evaluated("scores")
    assert row["cllr"] == pytest.approx(cllr(llrs[target], llrs[~target]))
    assert bool(row["calibration_note"]) == doubted
