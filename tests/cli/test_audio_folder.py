from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from scorenorm.backends.embedded import load_raw
from scorenorm.cli.audio_cost import Speech
from scorenorm.cli.audio_folder import add_audio, divide
from scorenorm.cli.main import app
from scorenorm.errors import ScorenormError

from launching import scorenorm
from networks import filterbank_model
from running import read_rows, run_config
from voices import hiss, write, write_speakers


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
    write_speakers(12)
    for path in list(Path("speech").glob("*/*/*.wav")):
        path.rename(f"{path.parent}{path.name}")
    system = {"type": "neural", "model": filterbank_model("m.onnx")}
    config = {"experiments": {"e": {"task": task, "methods": "snorm", "systems": {"n": system}}}}
    add_audio(config, Path("speech"), has_cohort=False)
    [raw] = map(load_raw, run_config(config, until="gather"))
    # One file of five enrols: 7 models by 28 tests, or 16 tests of the enrolled and 20 unknown.
    expected = {"verification": (196, 4), "open_set": (36, 3)}[task]
    assert (len(raw.decisions.score), raw.cohort.size) == expected


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """Six speakers' audio and six others' vectors. Gives the artifacts of the raw scores."""
    monkeypatch.chdir(tmp_path)
    write_speakers(6)
    filterbank_model("m.onnx")
    rng = np.random.default_rng(0)
    others = {f"o{n % 6}/{n}.wav": rng.normal(size=8) for n in range(30)}
    np.savez("others.npz", **others)
    np.savez("leaky.npz", **others, **{"s0/a/0.wav": rng.normal(size=8)})
    Path("utt2spk").write_text("".join(f"{name} {name[:2]}\n" for name in others))
    Path("leaky.utt2spk").write_text("".join(f"{name} s{name[1]}\n" for name in others))
    Path("trials").write_text("1 s0/a/0.wav s0/b/1.wav\n0 s0/a/0.wav s1/b/0.wav\n")
    Path("gallery").write_text("s0/a/0.wav s0\ns1/a/0.wav s1\n")
    Path("probes").write_text("s0/b/0.wav s0\ns2/b/0.wav s2\n")
    raws = []
    monkeypatch.setattr(
        "scorenorm.cli.compare.run_config",
        lambda config, *_, **__: raws.extend(run_config(config, until="gather")),
    )

    def run(options):
        words = f"compare --audio speech --model m.onnx {options}".split()
        words += [] if "--stress" in words else ["--stress", "none"]
        assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0
        return raws

    return run


TRAIN = "--train others.npz --train-speakers"
LISTS = "--open-set --gallery gallery --probes probes"


@pytest.mark.parametrize(
    ("options", "backends", "trials", "members"),
    [
        ("--cohort others.npz", 1, 6 * 12, 30),
        (f"{TRAIN} utt2spk", 3, 2 * 4, 3),
        (f"--trials trials --cohort others.npz --cohort-speakers utt2spk {TRAIN} utt2spk", 3, 2, 6),
    ],
)
def test_lists_a_cohort_and_a_training_set_are_used(compare, options, backends, trials, members):
    raws = compare(options)
    assert len({raw.json("backend") for raw in raws}) == backends
    for raw in map(load_raw, raws):
        assert (len(raw.decisions.score), raw.cohort.size) == (trials, members)


def test_the_default_is_to_stress_and_augment(compare, monkeypatch):
    configs = []
    monkeypatch.setattr("scorenorm.cli.compare.run_config", lambda c, *_, **__: configs.append(c))
    done = CliRunner().invoke(app, "compare --audio speech --model m.onnx", catch_exceptions=False)
    experiment = configs[0]["experiments"]["compare"]
    assert experiment["stress"] == experiment["augment"] == ["telephone", "noise_5db", "reverb"]
    assert experiment["stress_seconds"] == 3
    assert "A first run takes about" in done.stderr


def test_the_sample_is_the_largest_that_keeps_to_the_budget():
    speech = Speech(models=[40, 20], tests=[30, 10], members=[100], example=None)
    # 200 s are clean, which leaves 350 of 2.75 times that: 3 * (28 + 20 + 28 + 10 + 28) is 342.
    assert speech.limit(["telephone", "gsm", "reverb"], 200) == 28
    assert speech.limit(["telephone", "first_2s"], 200) is None


def test_babble_keeps_its_talkers_out_of_the_evaluation():
    protocol = divide(30, 30, open_set=False, has_cohort=False, talkers=5)
    assert sum(protocol.values()) == 30 - 5 - 1


@pytest.mark.parametrize(("options", "heard"), [("", 0), ("--speech all", 1)])
def test_speech_decides_what_is_heard(compare, options, heard):
    write("speech/s2/b/0.wav", hiss(1))
    [raw] = compare(f"{LISTS} {options}")
    assert list(raw.array("heard/tests")) == [1, heard]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (f"{LISTS} --speakers utt2spk", "Leave out --speakers"),
        ("--stress phone", "--stress: 'phone' is not a condition"),
        (f"{LISTS} --cohort leaky.npz", "also in the trials: 's0/a/0.wav'"),
        (f"{LISTS} {TRAIN} leaky.utt2spk", "training set must hold other speakers"),
    ],
)
def test_an_unused_option_or_a_leak_is_refused(compare, options, message):
    with pytest.raises(ScorenormError, match=message):
        compare(options)


@pytest.mark.slow
def test_the_smallest_folder_gives_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_speakers(6)
    done = scorenorm("compare", "--audio", "speech", "--model", filterbank_model("m.onnx"))
    assert done.returncode == 0, done.stderr
    assert "speech: 6 speakers: 2 enrolled, 3 cohort." in done.stderr
    assert {"none", "asnorm1"} <= {row["method"] for row in read_rows("results/eer.csv")}
    assert "wespeaker" in Path("results/report.html").read_text("utf-8")
