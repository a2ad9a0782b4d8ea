"""Today's code gives the tables that the release gave. Run one with `-k "[embeddings]"`."""

import shutil
from pathlib import Path

import pytest

from release.runs import ON_SPEECH, RUNS
from release.tables import differences
from running import run_config

GOLDEN = Path(__file__).parent / "golden"


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] if run in ON_SPEECH else [])
        for name, run in RUNS.items()
    ],
)
def test_the_tables_are_those_of_the_release(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = run_config(RUNS[name](), plots=False)
    found = differences(GOLDEN / name, results, speech=RUNS[name] in ON_SPEECH)
    assert not found, "\n".join([f"{len(found)} differences:", *found[:30]])


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (",eer_pct", ",eer", "no columns ['eer_pct']"),
        (",snorm,", ",s_norm,", "no row"),
        (",72,", ",73,", "n_target was '72', and is '73'"),
        (",72,", ",72.0,", "n_target was '72', and is '72.0'"),
    ],
)
def test_the_comparison_notices_a_change(tmp_path, old, new, complaint):
    changed = shutil.copytree(GOLDEN / "embeddings", tmp_path / "changed")
    (changed / "eer.csv").write_text((changed / "eer.csv").read_text().replace(old, new))
    assert complaint in differences(GOLDEN / "embeddings", changed)[0]
