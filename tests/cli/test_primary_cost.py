"""`eval`'s C_primary, against a hand calculation and a count at every threshold."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner
from vectors import write

from scorenorm import ScorenormError
from scorenorm.cli.main import app

KEY = ("modelid", "segmentid", "side", "targettype", "phone_num_match", "gender")
# The women's two targets and two non-targets, and the men's one and four.
LLRS = [3, -1, -2, 1, 2, -3, -3, -3, 2.5]
TARGET = [1, 1, 0, 0, 1, 0, 0, 0, 0]
GENDER = ["female"] * 4 + ["male"] * 5


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def figures(options, llrs=LLRS, target=TARGET, gender=GENDER, same_number=None):
    trials = [(f"m{n}", f"seg{n}", "ab"[n % 2]) for n in range(len(llrs))]
    labels = [["nontarget", "target"][each] for each in target]
    details = zip(labels, same_number or "N" * len(llrs), gender, strict=True)
    write("key", [KEY, *((*t, *d) for t, d in zip(trials, details, strict=True))])
    scores = [(*trial, float(llr)) for trial, llr in zip(trials, llrs, strict=True)]
    write("output", [(*KEY[:3], "LLR"), *scores[::-1]])
    arguments = f"eval output --key key --json --draws 0 {options}".split()
    return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)


def test_partitions_weigh_equally():
    row = figures("--target-prior 0.5 --target-prior 0.1 --partition gender")
    # At log 1, misses are (1/2 + 0)/2 and false alarms (1/2 + 1/4)/2.
    # At log 9, they are (1/2 + 1)/2 and (0 + 1/4)/2.
    assert row["c_primary"] == pytest.approx((1 / 4 + 3 / 8 + 3 / 4 + 9 / 8) / 2)
    assert row["min_c_primary"] == pytest.approx((3 / 8 + 3 / 4) / 2)
    assert row["n_partitions"] == 2


def test_one_prior_without_partitions_gives_the_plain_costs():
    row = figures("--target-prior 0.1 --miss-cost 10 --false-alarm-cost 2")
    assert row["actual_dcf"] == pytest.approx(1 / 3 + 1.8 * 2 / 6)
    assert row["c_primary"] == pytest.approx(row["actual_dcf"])
    assert row["min_c_primary"] == pytest.approx(row["min_dcf"])
    assert "c_primary" not in figures("")


@pytest.mark.parametrize("seed", range(3))
def test_it_equals_a_count_at_every_threshold_with_ties_and_a_partition_of_targets(seed):
    random = np.random.default_rng(seed)
    target, gender = random.random(600) < 0.3, random.choice(["f", "m"], 600, p=[0.8, 0.2])
    same_number = np.where(target & (random.random(600) < 0.4), "Y", "N")
    llrs = np.round(random.normal(5 * target + (gender == "m") - 2, 2))
    options = "--target-prior 0.2 --target-prior 0.05 --miss-cost 4"
    options += " --partition Gender --partition phone_num_match"
    row = figures(options, llrs, target.astype(int), gender, list(same_number))
    parts = [(gender == g) & (same_number == n) for g in "fm" for n in "YN"]

    def cost(threshold, beta):
        misses = [np.mean(llrs[part & target] < threshold) for part in parts]
        alarms = [np.mean(llrs[p & ~target] >= threshold) for p in parts if (p & ~target).any()]
        return np.mean(misses) + beta * np.mean(alarms)

    betas = 0.8 / (4 * 0.2), 0.95 / (4 * 0.05)
    assert row["c_primary"] == pytest.approx(np.mean([cost(np.log(b), b) for b in betas]))
    least = [min(cost(threshold, b) for threshold in [*set(llrs), np.inf]) for b in betas]
    assert row["min_c_primary"] == pytest.approx(np.mean(least))
    assert "Gender=f phone_num_match=Y" in row["partition_note"]


def test_the_speakers_table_gives_the_tests_and_the_models_columns():
    tests = [f"seg{n}{':b' * (n % 2)}" for n in range(9)]
    rows = [(name, f"s{n}" if TARGET[n] else "x", GENDER[n]) for n, name in enumerate(tests)]
    rows += [(f"m{n}", f"s{n}", "one") for n in range(9)]
    write("table", [("id", "speaker", "room"), *rows])
    by_key = figures("--partition gender")["c_primary"]
    assert figures("--partition room --speakers table")["c_primary"] == by_key
    assert figures("--partition model:room --speakers table")["n_partitions"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--partition gender", "no target trial.*'gender=child'"),
        ("--partition gendr", "column 'gendr'. Did you mean `gender`"),
        ("--partition ,", "takes columns' names"),
        ("--miss-cost 0", "positive"),
        ("--false-alarm-cost nan", "positive"),
        ("--target-prior 0.01 --target-prior 5", "5 is not between"),
    ],
)
def test_what_has_no_cost_is_refused(options, message):
    with pytest.raises(ScorenormError, match=message):
        figures(options, gender=[*GENDER[:-1], "child"])
