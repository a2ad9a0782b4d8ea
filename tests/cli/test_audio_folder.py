from pathlib import Path

import pytest

from scorenorm.backends.embedded import load_raw
from scorenorm.cli.audio_folder import add_audio, divide
from scorenorm.errors import ScorenormError

from launching import scorenorm
from networks import filterbank_model, noise_speakers
from running import read_rows, run_config


@pytest.mark.parametrize(
    ("speakers", "enrollable", "open_set", "has_cohort", "expected"),
    [
        (6, 6, False, False, {"enrolled": 2, "cohort_speakers": 3}),
        (90, 90, False, False, {"enrolled": 59, "cohort_speakers": 30}),
        (90, 20, False, False, {"enrolled": 20, "cohort_speakers": 69}),
        (90, 90, False, True, {"enrolled": 90}),
        (3, 3, True, False, {"enrolled": 2, "unknown": 1}),
        (12, 12, True, False, {"enrolled": 4, "unknown": 4, "cohort_speakers": 3}),
        (9000, 9000, True, False, {"enrolled": 500, "unknown": 500, "cohort_speakers": 2000}),
    ],
)
def test_how_the_speakers_are_divided(speakers, enrollable, open_set, has_cohort, expected):
    assert divide(speakers, enrollable, open_set=open_set, has_cohort=has_cohort) == expected


def test_too_few_speakers_or_sessions_are_refused():
    with pytest.raises(ScorenormError, match="has 5 speakers, and 6 are needed"):
        divide(5, 5, open_set=False, has_cohort=False)
    with pytest.raises(ScorenormError, match="only 1 of the 50 have two"):
        divide(50, 1, open_set=True, has_cohort=False)


@pytest.mark.parametrize("task", ["verification", "open_set"])
def test_the_protocol_runs_also_where_each_file_is_a_session(task, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noise_speakers(12)
    for path in list(Path("speech").glob("*/*/*.wav")):
        path.rename(f"{path.parent}{path.name}")
    system = {"type": "neural", "model": filterbank_model("m.onnx")}
    config = {"experiments": {"e": {"task": task, "methods": "snorm", "systems": {"n": system}}}}
    add_audio(config, Path("speech"), has_cohort=False)
    [raw] = map(load_raw, run_config(config, until="gather"))
    # One file of five enrols: 7 models by 28 tests, or 16 tests of the enrolled and 20 unknown.
    expected = {"verification": (196, 4), "open_set": (36, 3)}[task]
    assert (len(raw.decisions.score), raw.cohort.size) == expected


@pytest.mark.slow
def test_the_smallest_folder_gives_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noise_speakers(6)
    done = scorenorm("compare", "--audio", "speech", "--model", filterbank_model("m.onnx"))
    assert done.returncode == 0, done.stderr
    assert "speech: 6 speakers: 2 enrolled, 3 cohort." in done.stderr
    assert {"none", "asnorm1"} <= {row["method"] for row in read_rows("results/eer.csv")}
    assert "wespeaker" in Path("results/report.html").read_text("utf-8")
