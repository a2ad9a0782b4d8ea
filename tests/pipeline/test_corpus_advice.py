"""Whatever a message about a corpus or its protocol advises must work."""

import re

import numpy as np
import pytest
import soundfile
import yaml

from scorenorm.errors import ScorenormError
from scorenorm.pipeline.workflow.preview import Preview
from scorenorm.protocols.segments import load_segments

from running import plan_config, run_config

pytestmark = pytest.mark.filterwarnings("ignore::scorenorm.errors.ScorenormWarning")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Six speakers with four files of 1 s, listed in several ways."""
    root, random = tmp_path_factory.mktemp("advice"), np.random.default_rng(0)
    files = [(f"wav/{who}/{who}{n}.wav", who, n) for who in "uvwxyz" for n in range(4)]
    for path, _, _ in files:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(root / path, random.normal(0, 0.1, 8000), 8000)
    (root / "empty.wav").touch()
    (root / "lists").mkdir()
    tables = {
        "files.csv": ("path,speaker,text", "{0},{1},go"),
        "broken.csv": ("path,speaker\nempty.wav,u", "{0},{1}"),
        "one.csv": ("path,speaker,session", "{0},{1},1"),
        "roles.csv": ("path,speaker,session,role", "{0},{1},1,{3}"),
        "pairs.csv": ("path,speaker,session,text", "{0},{1},{3},go"),
        "lists/files.csv": ("path,speaker", "{0},{1}"),
        "lists/turns.stm": (";;", "{1}{2} 1 {1} 0 1"),
    }
    for name, (header, line) in tables.items():
        lines = [line.format(*file, ("enrol", "test")[file[2] % 2]) for file in files]
        (root / name).write_text("\n".join([header, *lines]))
    lone = [f"{path},{who},go" for path, who, n in files if n == 0]
    spans = [f"{row},{span}" for row in lone for span in ("0,0.5,enrol", "0.5,1,test")]
    (root / "lone.csv").write_text("\n".join(["path,speaker,text", *lone]))
    (root / "spans.csv").write_text("\n".join(["path,speaker,text,start,end,role", *spans]))
    return root


def protocol_of(results, settings):
    corpus = {
        key: settings.pop(key, None) for key in ("format", "path", "audio", "skip_unreadable")
    }
    experiment = {key: settings.pop(key, None) for key in ("task", "world", "methods")}
    system = {"type": "hmm" if experiment["task"] == "prompted" else "gmm"}
    experiment |= {"corpus": "c", "protocol": settings, "systems": {"s": system}}
    config = {"results": str(results), "corpora": {"c": corpus}, "experiments": {"e": experiment}}
    return run_config(config, until="protocol")


PROMPTED = "task: prompted, world: c, speakers: 2, enrol_utterances: 3"


@pytest.mark.parametrize(
    ("given", "advice", "change"),
    [
        ("path: broken.csv", "set `skip_unreadable: true`", "skip_unreadable: true"),
        ("path: lists/files.csv", "Set `audio`", "audio: ."),
        ("format: stm, path: lists", "Set `audio`", "audio: wav"),
        ("format: folders, path: .", "(perhaps wav)", "path: wav"),
        ("path: one.csv", "a `role` column", "path: roles.csv"),
        ("path: lone.csv", "several spans", "path: spans.csv"),
        ("path: lone.csv, task: open_set, enrolled: 3", "several spans", "path: spans.csv"),
        (f"{PROMPTED}, path: lone.csv", "several spans", "{path: spans.csv, enrol_utterances: 1}"),
        ("path: roles.csv, task: open_set", "`enrolled` below 6", "enrolled: 5"),
        ("path: roles.csv, enrolled: 7", "lower `enrolled`", "enrolled: 6"),
        ("path: pairs.csv, enrol_seconds: 3", "`enrol_seconds`", "enrol_seconds: 2"),
        ("enrol_seconds: 2, pool_sessions: false", "`pool_sessions: true`", "pool_sessions: true"),
        (f"{PROMPTED}, pool_sessions: false", "`pool_sessions: true`", "pool_sessions: true"),
        ("enrolled: 2, cohort_speakers: 2", "Add `world`", "world: c"),
        ("world: c", "evaluate fewer speakers", "enrolled: 3"),
        ("world: c, enrolled: 2, cohort_speakers: 4", "`cohort_speakers`", "cohort_speakers: 3"),
        ("world: c, enrolled: 2, methods: tnorm", "cohort_speakers`", "cohort_speakers: 2"),
    ],
)
def test_the_advised_change_works(root, tmp_path, monkeypatch, given, advice, change):
    monkeypatch.chdir(root)
    settings = {"format": "csv", "path": "files.csv", "task": "verification"}
    settings |= yaml.safe_load(f"{{{given}}}")
    with pytest.raises(ScorenormError, match=re.escape(advice)):
        protocol_of(tmp_path, dict(settings))
    assert protocol_of(tmp_path, settings | yaml.safe_load(change))[0].array("target").any()


@pytest.mark.parametrize(
    "given",
    [
        "task: open_set, enrol_seconds: 2, segment_seconds: 1.5",
        "task: verification, enrol_seconds: 2",
        f"{PROMPTED}, same_session: true",
    ],
)
def test_every_task_takes_a_corpus_of_one_session_per_file(root, tmp_path, monkeypatch, given):
    monkeypatch.chdir(root)
    settings = {"format": "csv", "path": "files.csv"} | yaml.safe_load(f"{{{given}}}")
    protocol = protocol_of(tmp_path, settings)[0]
    enrolled, tested = (
        {piece.utterance.session for each in load_segments(protocol, role) for piece in each.pieces}
        for role in ("enrol", "test")
    )
    assert enrolled and tested and not enrolled & tested
    assert any("enrolment pools several" in note.reason for note in protocol.notes)


def test_a_readers_warning_is_shown_though_the_protocol_fails(root, tmp_path, caplog):
    names = [f"u{n}" for n in range(4)]
    (tmp_path / "wav.scp").write_text("".join(f"{n} {root}/wav/u/{n}.wav\n" for n in names))
    (tmp_path / "utt2spk").write_text("".join(f"{n} {n}\n" for n in names))
    experiment = {"task": "verification", "corpus": "c", "systems": {"s": {"type": "gmm"}}}
    config = {"results": str(tmp_path / "results"), "experiments": {"e": experiment}}
    config["corpora"] = {"c": {"format": "kaldi", "path": str(tmp_path)}}
    assert "only one utterance" in " ".join(Preview(*plan_config(config)).lines())
    assert "their own speaker" in caplog.text
    assert "their own speaker" in " ".join(Preview(*plan_config(config)).lines())
