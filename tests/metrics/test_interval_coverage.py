import runpy
from pathlib import Path

import pytest

SIMULATION = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "interval_coverage.py")


@pytest.mark.parametrize("task", ["verification", "open_set"])
def test_drawing_speakers_covers_the_truth_and_drawing_trials_does_not(task):
    coverage_pct, simulate = SIMULATION["coverage_pct"], SIMULATION[task]
    assert 90 <= coverage_pct(simulate, 40, runs=300, replicates=200) <= 99
    assert coverage_pct(simulate, 40, by_trial=True, runs=40, replicates=100) < 90
