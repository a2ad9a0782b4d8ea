"""Verdicts that allow for picking the best of many rows."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from scorenorm.evaluation.contrast import Estimate, against_picked, best_against_best, paired

SIMULATION = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "best_method.py")


def rows_at(values, rng, replicates=400):
    """Independent estimates with a deviation of 1."""
    return [
        Estimate("", value, rng.normal(value, size=replicates), "", 0.01, 1) for value in values
    ]


def lowest(rows):
    return min(rows, key=lambda row: row.value)


def test_one_of_many_equal_rows_rarely_seems_worse_than_the_luckiest():
    rng, seems_worse = np.random.default_rng(0), []
    for _ in range(100):
        rows = rows_at(rng.normal(size=20), rng)
        for row, contrast in zip(rows, against_picked(rows, lowest(rows)), strict=True):
            seems_worse.append([contrast.higher, paired(row, lowest(rows)).higher])
    allowing_for_luck, one_at_a_time = np.mean(seems_worse, axis=0)
    assert 0.01 < allowing_for_luck < 0.04
    assert one_at_a_time > 0.2


def test_a_row_pays_only_for_its_own_comparisons():
    # Dunnett's table gives 2.69 for nine comparisons; Tukey's gives 3.16 for all pairs of ten.
    rows = rows_at([0] + [5] * 9, np.random.default_rng(0), replicates=50_000)
    low, high = against_picked(rows, rows[0])[1].bounds
    assert (high - low) / 2 / np.sqrt(2) == pytest.approx(2.69, abs=0.03)


@pytest.mark.parametrize("seconds", [[0] * 10, [1] + [9] * 9, [3] * 10])
def test_best_against_best_covers_the_difference_of_the_true_bests(seconds):
    rng, missed = np.random.default_rng(0), []
    for _ in range(300):
        sides = (rows_at(rng.normal(truth), rng) for truth in ([0, 0, 4], seconds))
        low, high = best_against_best(*sides).bounds
        missed.append([-min(seconds) < low, -min(seconds) > high])
    assert np.mean(missed, axis=0).max() < 0.04


def test_many_poor_sizes_do_not_hide_that_a_methods_best_is_worse():
    rng = np.random.default_rng(0)
    assert best_against_best(rows_at([3.2] + [9] * 50, rng, 4000), rows_at([0], rng, 4000)).higher


def test_on_scores_with_speaker_effects_equal_methods_tie_and_a_poor_one_does_not():
    settings = {"sizes": (1, 5, 5), "replicates": 200}
    equal = SIMULATION["rates_pct"](40, 0, runs=300, **settings)
    del equal["first is worse, ignoring the choice"]
    assert max(equal.values()) <= 7.5  # 5 %, and two standard errors of 300 runs
    assert SIMULATION["rates_pct"](40, 1.2, runs=20, **settings)["first is worse"] >= 80


@pytest.mark.parametrize(("value", "tied"), [(0, True), (1, False)])
def test_metrics_that_never_vary_tie_only_if_equal(value, tied):
    perfect, other = (Estimate("", at, np.full(100, float(at)), "", 0.01, 1) for at in (0, value))
    assert against_picked([perfect, other], perfect)[1].tied is tied
