"""Bundles that the release made, what it scored with them, and the results behind some of them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from scorenorm import Recogniser, ScorenormError
from scorenorm.cli.main import app
from scorenorm.recogniser.file import load_bundle

from release.bundles import OF_AUDIO, OF_VECTORS, ROWS, use
from release.tables import TOLERANCE
from voices import hiss, write

pytestmark = pytest.mark.filterwarnings("ignore::scorenorm.ScorenormWarning")


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch, name):
    if name == "neural":
        pytest.importorskip("onnxruntime")
    shutil.unpack_archive(Path(__file__).with_name("bundles.tar.xz"), tmp_path)
    monkeypatch.chdir(tmp_path)


def close_to(expected):
    return pytest.approx(expected, rel=TOLERANCE, abs=TOLERANCE)


def require_the_releases_figures(name):
    """But for the bounds on `llr`, a newcomer's correction, and an open set's safer threshold."""
    found, released = use(f"{name}.npz"), json.loads(Path(f"{name}.json").read_text())
    loaded, bounds = released.pop("loaded"), load_bundle(Path(f"{name}.npz")).bounds
    loaded["llr"] = np.clip(loaded["llr"], bounds.lower, bounds.upper).tolist()
    for field, expected in loaded.items():
        exact = field not in ("threshold", "score", "llr")
        assert found["loaded"][field] == (expected if exact else close_to(expected)), field
    correction = load_bundle(Path("edited.npz")).corrections[-1]
    for step, figures in released.items():
        assert found[step]["speakers"] == figures["speakers"]
        winners, theirs = np.array(found[step]["speaker"]), np.array(figures["speaker"])
        assert (same := winners == theirs)[theirs != "newcomer"].all()
        expected = figures["score"] + correction * (theirs == "newcomer")
        assert np.array(found[step]["score"])[same] == close_to(expected[same]), step
        if ROWS[name][0] == "pairs":
            assert found[step]["threshold"] == close_to(figures["threshold"])


@pytest.mark.parametrize("name", ROWS)
def test_a_bundle_scores_enrols_and_removes_as_in_the_release(name):
    require_the_releases_figures(name)


@pytest.mark.parametrize("name", OF_VECTORS)
def test_the_releases_results_still_give_the_same_bundle(name):
    experiment, system, method = OF_VECTORS[name]
    Path(f"{name}.npz").unlink()
    row = ["results", experiment, "--system", system, "--method", method]
    CliRunner().invoke(app, ["bundle", *row, "-o", f"{name}.npz"], catch_exceptions=False)
    require_the_releases_figures(name)


@pytest.mark.parametrize("name", OF_AUDIO)
def test_the_releases_bundles_hear_only_speech(name):
    recogniser = Recogniser.load(f"{name}.npz")
    with pytest.raises(ScorenormError, match=r"line\.wav: it holds only silence"):
        recogniser.verify(recogniser.speakers[0], write("line.wav", hiss(4)))


@pytest.mark.parametrize("name", ROWS)
def test_the_releases_bundles_are_shown_and_saved_in_format_2(name):
    (old := Recogniser.load(f"{name}.npz")).save("new.npz")
    assert json.loads(np.load("new.npz")["format_version.json"]) == 2
    assert repr(old.speakers[0]) in old.describe() == Recogniser.load("new.npz").describe()
