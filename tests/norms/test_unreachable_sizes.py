"""A cohort size that one variant cannot reach costs that cell, not the experiment."""

import pytest
from vectors import write_embeddings

from scorenorm.errors import ScorenormError
from scorenorm.pipeline.workflow.preview import Preview

from running import plan_config, read_rows, run_config


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_embeddings()


def config(sizes):
    system = {"type": "embeddings", "vectors": "eval.ark", "cohort": "cohort.ark"}
    experiment = {"task": "verification", "trials": "trials.txt", "speakers": "utt2spk"}
    experiment |= {"systems": {"s": system | {"cohort_sample": [6, 12, 24]}}}
    experiment |= {"methods": ["asnorm1", "ucn", "qmf"], "cohort_sizes": sizes, "folds": 3}
    return {"experiments": {"e": experiment}}


def test_each_variant_runs_the_sizes_that_it_reaches():
    assert "No faults" in [*Preview(*plan_config(config([10, 20]), plots=False)).lines()][-1]
    results = run_config(config([10, 20]), plots=False)
    rows = read_rows(results / "eer.csv")
    for method in "asnorm1", "ucn":
        assert {
            (row["variant"], row["cohort_size"]) for row in rows if row["method"] == method
        } == {
            ("cohort_sample=6", ""),
            ("cohort_sample=12", "10"),
            ("cohort_sample=24", "10"),
            ("cohort_sample=24", "20"),
        }
    [blank] = [r for r in rows if (r["variant"], r["method"]) == ("cohort_sample=6", "ucn")]
    assert "`ucn` was asked" in blank["note"] and "there are only 6 cohort members" in blank["note"]
    report = (results / "report.html").read_text("utf-8")
    assert "size of 10, 20, but there are only 6 " in report
    assert "size of 20, but there are only 12 " in report and "cohort_sample=12): " in report


def test_sizes_that_no_variant_reaches_fail_with_both_numbers():
    message = "size of 30, but there are only 24 cohort members"
    assert f"error: `asnorm1` was asked for a cohort {message}" in "".join(
        Preview(*plan_config(config([30]), plots=False)).lines()
    )
    with pytest.raises(ScorenormError, match=message):
        run_config(config([30]), plots=False)
