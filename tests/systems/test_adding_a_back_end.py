import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from vectors import cosine, speaker_of, write, write_embeddings

from launching import ROOT

RUN = """
from typer.testing import CliRunner
from running import run_config
from scorenorm.cli.main import app
system = {"type": "embeddings", "vectors": "eval.ark", "backend": "scaled"}
system |= {"train": "cohort.ark", "train_speakers": "train"}
experiment = {"task": "verification", "trials": "trials.txt", "speakers": "utt2spk"}
run_config({"experiments": {"e": experiment | {"systems": {"a": system}}}}, plots=False)
given = "--vectors eval.ark --trials trials.txt"
for command in (
    "bundle results e -o b.npz",
    f"apply b.npz {given} -o applied",
    f"norm {given} --backend scaled --train cohort.ark --train-speakers train --method none -o n",
):
    CliRunner().invoke(app, command, catch_exceptions=False)
"""


def test_the_architecture_pages_class_and_line_add_a_back_end(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vectors, cohort, _ = write_embeddings()
    write("train", [(name, speaker_of(name)) for name in cohort])
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    backends = shutil.copytree(ROOT / "src" / "scorenorm", tmp_path / "scorenorm") / "backends"
    code, line = re.search(
        r"`backends/scaled.py`.*?python\n(.*?)```.*?`(.*?)`", page, re.S
    ).groups()
    (backends / "scaled.py").write_text(code)
    with (backends / "registry.py").open("a") as registry:
        registry.write(f"BACKENDS.update({{{line}}})")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    done = subprocess.run([sys.executable, "-c", RUN], capture_output=True, text=True)
    assert not done.returncode, done.stderr

    training = np.array(list(cohort.values()))
    scaled = {name: (v - training.mean(0)) / training.std(0) for name, v in vectors.items()}
    lines = [line.split() for line in (tmp_path / "n").read_text().splitlines()]
    expected = [cosine(scaled[model], scaled[test]) for model, test, *_ in lines]
    assert [float(line[2]) for line in lines] == pytest.approx(expected, abs=1e-5)
    applied = np.loadtxt("applied", delimiter=",", skiprows=1, usecols=2)
    assert applied == pytest.approx(expected, abs=1e-5)
