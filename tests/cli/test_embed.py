import shlex
from pathlib import Path

import kaldiio
import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from scorenorm.cli.main import app
from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.formats.vectors import read_vectors

from networks import waveform_model
from voices import hiss, spoken, tune, write


@pytest.fixture(autouse=True)
def recordings(tmp_path, monkeypatch):
    """The model gives a file's greatest and least sample."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("scorenorm.progress.show_progress", lambda: None)
    waveform_model("m.onnx")
    Path("calls/anna").mkdir(parents=True)
    for path, peak in {
        "calls/anna/1.wav": 0.5,
        "calls/anna/1.flac": 0.25,
        "file.wav": 0.75,
    }.items():
        soundfile.write(path, np.tile([peak, -0.125], 8000), 16000)
    Path("calls/notes.txt").touch()


def embed(arguments, speech="--speech all"):
    words = ["embed", "--model", "m.onnx", *shlex.split(f"{arguments} {speech}")]
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize(("name", "load"), [("v.npz", np.load), ("v.ark", kaldiio.load_ark)])
def test_files_go_by_their_relative_path_or_their_stem(name, load):
    with pytest.warns(ScorenormWarning, match="notes.txt"):
        said = embed(f"calls file.wav -o {name}")
    expected = {"anna/1.flac": [0.25, -0.125], "anna/1.wav": [0.5, -0.125], "file": [0.75, -0.125]}
    assert {key: list(vector) for key, vector in dict(load(name)).items()} == expected
    assert read_vectors(name).ids == list(expected)
    assert "100%" in said and "waveform front end" in said


def test_no_file_is_lost_to_anothers_id():
    Path("anna").mkdir()
    for copy in "anna/1.wav", "calls/1.wav":  # these clash, and so go by their whole paths
        Path(copy).write_bytes(Path("file.wav").read_bytes())
    with pytest.raises(ScorenormError, match=r"would both get the id 'anna/1\.wav'"):
        embed("anna calls -o v.npz")


def test_cores_are_refused_where_they_would_do_nothing():
    with pytest.raises(ScorenormError, match="--cores is for an ONNX model"):
        embed("file.wav --extractor mine:embed --cores 1 -o v.npz")


def test_a_damaged_file_stops_the_work_or_is_named():
    Path("calls/bad.wav").write_text("no audio")
    with pytest.raises(ScorenormError, match=r"bad\.wav: .*--skip-unreadable"):
        embed("calls -o v.npz")
    assert not list(Path().glob("*.npz"))
    with pytest.warns(ScorenormWarning, match=r"Left out: calls/bad\.wav"):
        embed("calls -o v.npz --skip-unreadable")
    assert len(np.load("v.npz")) == 2


def test_only_speech_is_embedded_and_a_file_without_any_is_named():
    said = spoken("ann", 0, 2)
    write("line/plain.wav", said)
    write("line/held.wav", np.clip(50 * tune(5), -0.9, 0.9), np.zeros(8000), said)
    write("line/hiss.wav", hiss(3))
    write("line/click.wav", [0.5, 0.25])
    with pytest.warns(
        ScorenormWarning, match=r"2 of 4 files .* no vector: .*click\.wav.*hiss\.wav"
    ):
        embed("line -o v.npz", speech="")
    expected = pytest.approx([said.max(), said.min()], abs=1e-4)
    assert dict(np.load("v.npz")) == {"held.wav": expected, "plain.wav": expected}
    with pytest.raises(ScorenormError, match=r"hiss\.wav.*--speech all"):
        embed("line/hiss.wav -o none.npz", speech="")
    assert not Path("none.npz").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("calls -o v.txt", r"ends in \.npz or \.ark"),
        ("'a b.wav' -o v.ark", "cannot hold spaces"),
        ("empty -o v.npz", "holds no audio files"),
    ],
)
def test_what_cannot_be_written_is_refused(arguments, message):
    Path("a b.wav").touch()
    Path("empty").mkdir()
    with pytest.raises(ScorenormError, match=message):
        embed(arguments)
