"""The targets RESULTS/EXPERIMENT/scores/SYSTEM/METHOD.txt, and a user's rules on top of them."""

import re
import shutil
import subprocess
import sys

import pytest

from scorenorm.errors import ScorenormError
from scorenorm.pipeline.plan.score_files import plan_score_file

from launching import ROOT, scorenorm
from running import plan_config

RAW, SIZED = "results/watch/scores/gmm/none.txt", "results/watch/scores/gmm/ucn.k3.txt"


def exported(project, *row):
    done = scorenorm("export", "results", "watch", "gmm", *row, cwd=project.folder)
    assert done.stdout, done.stderr
    return done.stdout


def test_score_files_hold_what_export_prints_and_never_outlive_their_config(project):
    assert project.run(RAW, SIZED) == {"export": 2}
    first = (project.folder / RAW).read_text()
    assert first == exported(project, "none")
    assert (project.folder / SIZED).read_text() == exported(project, "ucn", 3)

    project.config["experiments"]["watch"]["bootstrap_draws"] = 300
    assert "export" not in project.run()
    assert (project.folder / SIZED).exists(), "its scores have not changed"

    project.config["experiments"]["watch"]["systems"]["gmm"]["components"] = 4
    project.run("all", RAW)
    assert first != (project.folder / RAW).read_text() == exported(project, "none")
    assert not (project.folder / SIZED).exists(), "it was not asked for again"


def test_the_manuals_own_snakefile_follows_the_scores(project):
    manual = (ROOT / "docs" / "cluster.md").read_text()
    snakefile = re.search(r"```python\n(.*?include:.*?)```", manual, re.DOTALL)[1]
    snakefile = snakefile.replace("broadcast", "watch").replace("k5", "k3")
    (project.folder / "Snakefile").write_text(snakefile)

    def highest():
        project.command()  # saves config.yaml
        command = [sys.executable, "-m", "snakemake", "--cores", "2"]
        done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return (project.folder / "highest.txt").read_text().splitlines()

    first = highest()
    lines = exported(project, "ucn", 3).splitlines()
    assert first == sorted(lines, key=lambda line: -float(line.split()[2]))[:10]

    project.config["experiments"]["watch"]["systems"]["gmm"]["components"] = 4
    shutil.rmtree(project.folder / ".snakemake")
    assert highest() != first
    project.config["experiments"]["watch"]["systems"]["gmm"]["components"] = 2
    assert highest() == first


def test_a_wrong_name_gets_the_right_one(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    project.config["experiments"]["watch"]["systems"]["gmm"]["components"] = [2, 4]
    workflow = plan_config(project.config)[1]

    def plan(name):
        return plan_score_file(workflow.plan, workflow.scores, f"watch/scores/{name}")

    assert plan("gmm/components=2/ucn.k3.txt").inputs != plan("gmm/components=4/ucn.k3.txt").inputs
    with pytest.raises(ScorenormError, match=r"watch/scores/gmm/components=\d"):
        plan("gmm/none.txt")
    with pytest.raises(ScorenormError, match="Did you mean `ucn`"):
        plan("gmm/components=2/ucnn.k3.txt")
    done = project.attempt("results/watch/scores/gmm/components=2/snorm.txt")
    assert "has no method `snorm`" in done.stdout
    assert "Traceback" not in done.stdout
