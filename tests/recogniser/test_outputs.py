"""No command's output replaces one of its inputs, or a bundle."""

import os
import shutil
from pathlib import Path

import kaldiio
import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from scorenorm import Recogniser, ScorenormError
from scorenorm.cli.main import app

from launching import ROOT, scorenorm
from networks import filterbank_model
from release.runs import draw_vectors
from voices import spoken

pytestmark = pytest.mark.filterwarnings("ignore::scorenorm.ScorenormWarning")
NORM = "norm --method none --trials trials --vectors"


def run(command):
    return CliRunner().invoke(app, command, catch_exceptions=False).stdout


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(ROOT / "tests" / "release" / "bundles.tar.xz")
    vectors = draw_vectors("n", 2, 2, seed=0)
    kaldiio.save_ark("a.ark", vectors, scp="a.scp")
    Path("lost.scp").write_text("lost gone.ark:5\n" + Path("a.scp").read_text())
    np.save("rows.npy", list(vectors.values()))
    for name in ("rows.ids", "names"):
        Path(name).write_text("\n".join(vectors))
    Path("trials").write_text("n00-0 n01-0\n")
    Path("mine.py").write_text("def same(raw):\n    return raw.decisions.score\nclass Mine: ...\n")
    Path("folder").mkdir()
    for name, vector in vectors.items():
        np.save(f"folder/{name}.npy", vector)
    soundfile.write("folder/call.wav", spoken("ann", 0, 1), 16000)
    os.link("a.ark", "hard")
    for link, target in {"soft": "a.ark", "b.ark": "gmm.npz", "c.ark": "folder/call.wav"}.items():
        os.symlink(target, link)
    filterbank_model("m.onnx")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("apply cosine.npz --vectors ark:a.ark", "a.ark"),
        ("apply cosine.npz --vectors a.scp", "a.ark"),
        ("apply cosine.npz --vectors scp:a.scp", "a.scp"),
        ("apply cosine.npz --vectors lost.scp", "a.ark"),
        ("apply cosine.npz --vectors a.ark", "hard"),
        ("apply cosine.npz --vectors soft", "./a.ark"),
        ("apply cosine.npz --vectors rows.npy", "rows.ids"),
        ("apply cosine.npz --vectors rows.npy --vector-ids names", "names"),
        ("apply cosine.npz --vectors folder", "folder/n01-0.npy"),
        ("apply fusion.npz --vectors cosine=rows.npy --vectors plda=scp:a.scp", "soft"),
        ("apply gmm.npz folder", "folder/call.wav"),
        (f"{NORM} scp:a.scp", "hard"),
        (f"{NORM} rows.npy --mean ark:a.ark", "a.ark"),
        ("norm --trials trials --vectors a.ark --method mine:same", "mine.py"),
        ("apply cosine.npz --vectors a.ark --plugin mine:Mine", "mine.py"),
        ("embed --model m.onnx folder", "c.ark"),
    ],
)
def test_an_input_is_not_replaced_under_any_name(command, output):
    before = contents()
    with pytest.raises(ScorenormError, match="is one of the inputs"):
        run(f"{command} -o {output}")
    assert contents() == before


@pytest.mark.parametrize("output", ["gmm.npz", "b.ark"])
@pytest.mark.parametrize(
    "command", ["apply cosine.npz --vectors a.ark", f"{NORM} a.ark", "embed --model m.onnx folder"]
)
def test_a_bundle_is_not_replaced(command, output):
    before = contents()
    with pytest.raises(ScorenormError, match="is a bundle"):
        run(f"{command} -o {output}")
    assert contents() == before


def test_even_force_does_not_replace_the_results_that_are_bundled():
    stored = next(Path("results/store").glob("*/*.npz"))
    with pytest.raises(ScorenormError, match="is one of the inputs"):
        run(f"bundle results watch --force -o {stored}")


def test_inputs_behind_standard_input_are_not_replaced():
    before = contents()
    with open("trials") as trials:
        done = scorenorm(
            *f"{NORM} a.ark -o trials".replace("trials --v", "- --v").split(), stdin=trials
        )
    assert "trials is one of the inputs" in done.stderr
    piped = Path("a.scp").read_text()
    done = scorenorm("apply", "cosine.npz", "--vectors", "scp:-", "-o", "a.ark", input=piped)
    assert "a.ark may be one of the inputs" in done.stderr
    assert contents() == before


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("apply gmm.npz folder", "folder/matches.csv"),
        ("embed --model m.onnx folder", "folder/vectors.npz"),
        ("bundle results watch --system cosine --method tnorm", "results/mine.npz"),
    ],
)
def test_an_earlier_output_is_replaced_and_keeps_its_mode(command, output):
    run(f"{command} -o {output}")
    os.chmod(output, 0o640)
    first = os.stat(output)
    run(f"{command} -o {output}")
    assert not os.path.samestat(first, os.stat(output))
    assert os.stat(output).st_mode == first.st_mode


def test_a_new_bundle_is_readable_by_its_owner_alone():
    run("bundle results watch --system cosine --method tnorm -o new.npz")
    Recogniser.load("cosine.npz").save("copy.npz")
    assert {os.stat(name).st_mode & 0o777 for name in ("new.npz", "copy.npz")} == {0o600}


def test_a_run_does_not_publish_over_its_own_trial_list():
    np.savez("eval.npz", **draw_vectors("s", 24, 4, seed=11))
    trials = Path("results/pairs/trials.csv")
    before, files = trials.read_bytes(), ["--vectors", "eval.npz", "--cohort", "a.ark"]
    done = scorenorm("compare", *files, "--trials", trials, "--methods", "none")
    assert f"{trials} is an input" in done.stderr
    assert trials.read_bytes() == before
