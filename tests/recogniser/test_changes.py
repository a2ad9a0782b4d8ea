"""Changes to a bundle that could go wrong unnoticed, on synthetic vectors."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner
from vectors import save

from scorenorm import Recogniser, ScorenormWarning
from scorenorm.cli.main import app
from scorenorm.recogniser.build import build_bundle

from running import run_config

pytestmark = pytest.mark.filterwarnings("ignore::scorenorm.ScorenormWarning")


def run(command):
    return CliRunner().invoke(app, command)


@pytest.fixture
def pairs(finished, tmp_path, monkeypatch):
    """A verification bundle, which is also saved as old.npz."""
    monkeypatch.chdir(tmp_path)
    recogniser = Recogniser(build_bundle(finished[0] / "results", "pairs", method="none"))
    recogniser.save("old.npz")
    return recogniser


def test_a_new_models_vectors_under_the_old_file_name_are_not_the_old_ones(
    finished, newcomers, pairs
):
    for name in "trials", "eval.csv":
        shutil.copy(finished[0] / name, name)
    save("eval.ark", {name: vector[::-1].copy() for name, vector in finished[1].items()})
    experiment = {"task": "verification", "trials": "trials", "methods": ["none"]}
    experiment |= {"systems": {"a": {"type": "embeddings", "vectors": "eval.ark"}}}
    run_config({"experiments": {"pairs": experiment | {"bootstrap_draws": 0}}}, plots=False)
    Recogniser(build_bundle(Path("results"), "pairs", method="none")).save("new.npz")
    save("ann.ark", {"call": newcomers["n0-0"]})
    run("enrol old.npz ann --vectors ann.ark")
    done = run("enrol new.npz --from old.npz")
    assert done.exit_code == 1 and "give the new vector of 'call'" in done.stderr
    assert "ann" not in Recogniser.load("new.npz").speakers


def test_an_id_that_two_people_share_gives_neither_the_others_vector(newcomers, pairs):
    pairs.save("new.npz")
    for name, own in ("ann", "n0-0"), ("bob", "n1-0"):
        save(f"{name}.ark", {"call": newcomers[own]})
        run(f"enrol old.npz {name} --vectors {name}.ark")
    run("enrol new.npz --from old.npz --vectors bob.ark")
    old, new = Recogniser.load("old.npz"), Recogniser.load("new.npz")
    of_bob = newcomers["n1-1"]
    assert new.verify("ann", of_bob) == pytest.approx(old.verify("ann", of_bob))


def test_all_who_are_enrolled_again_from_some_samples_only_are_named(newcomers, pairs, monkeypatch):
    pairs.save("new.npz")
    save("all.ark", newcomers)
    run("enrol old.npz ann --vectors all.ark n0-0 n0-1")
    run("enrol old.npz bob --vectors all.ark n1-0 n1-1")
    save("some.ark", {name: newcomers[name] for name in ("n0-0", "n1-0")})
    monkeypatch.setattr("scorenorm.recogniser.carry_over._same_vectors", lambda *_: False)
    with pytest.warns(ScorenormWarning, match="(?s)'ann' .*'n0-1'.*'bob' .*'n1-1'"):
        run("enrol new.npz --from old.npz --vectors some.ark")


def test_a_newcomer_who_meets_an_emptied_sample_draws_a_warning(newcomers, pairs):
    bundle = pairs._bundle  # without its cohort's speakers, only the enrolled have tests
    pairs = Recogniser(bundle.keeping(np.ones(len(bundle.speakers), bool), bundle.labels.plain))
    for name in pairs.speakers:
        pairs.remove(name)
    with pytest.warns(ScorenormWarning, match="too small to try a new model on"):
        pairs.enrol("ann", [newcomers[f"n0-{take}"] for take in range(3)])


def test_a_blank_speaker_does_not_stand_for_anyone(finished, tmp_path):
    Recogniser(build_bundle(finished[0] / "results", "watch")).save(tmp_path / "b.npz")
    calls = ["apply", str(tmp_path / "b.npz"), "--vectors", str(finished[0] / "eval.ark")]
    done = run([*calls, "--speaker", ""])
    assert done.exit_code == 1 and "True" not in done.stdout


def test_models_that_stand_in_for_tests_show_no_misses(tmp_path):
    """In a verification bundle of format 1, each would be found by its own vector."""
    shutil.unpack_archive(Path(__file__).parents[1] / "release/bundles.tar.xz", tmp_path)
    shown = Recogniser.load(tmp_path / "plda_qmf.npz").describe()
    [row] = [line.split() for line in shown.splitlines() if line.startswith("benchmark")]
    assert len(row) == 4  # its name, tests, people and false alarms
