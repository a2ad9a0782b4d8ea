"""What `scorenorm run` and `scorenorm compare` print, and how they end."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import chdir, contextmanager, suppress

import pytest

from scorenorm.pipeline.workflow.lock import publishing_lock

import builders
from launching import scorenorm, tables
from running import plan_config, read_rows


def run(project, *arguments):
    project.command()  # saves config.yaml
    with chdir(project.folder):
        plan_config(project.config, plots=False)
    return scorenorm("run", *arguments, cwd=project.folder)


def add_method(project, body):
    (project.folder / "mine.py").write_text(f"import os, time\ndef method(raw):\n    {body}\n")
    project.config["experiments"]["watch"]["methods"].append("mine:method")


@contextmanager
def started(folder, sign, *arguments):
    """A command in a process group of its own, from the moment that the file `sign` exists."""
    command = [sys.executable, "-m", "scorenorm", *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, cwd=folder, start_new_session=True, **options) as process:
        try:
            while not (folder / sign).exists():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.02)
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_a_run_prints_a_bar_its_warnings_and_the_result_and_logs_the_rest(project):
    project.config["experiments"]["watch"]["cohort_sizes"] = [2]
    (project.results / "best.csv").write_text("edited")
    (log := project.results / "logs" / "snakemake.log").write_text("my own log\n")
    done = run(project)
    assert done.returncode == 0, done.stderr
    bar, *warnings = done.stderr.splitlines()
    steps = re.search(r" (\d+)/\1 ", bar)[1]
    assert all("warning: " in line for line in warnings)
    assert len(set(warnings)) == len(warnings)
    assert "best.csv was edited or damaged" in done.stderr
    assert "best method" in done.stdout
    assert "Report: results/report.html" in done.stdout
    assert f"{steps} of {steps} steps" in log.read_text()
    assert log.read_text().startswith("my own log\n")

    again = run(project)
    assert again.stderr.startswith("Nothing to be done.\n")
    for warning in warnings:  # those of the results are repeated, though no job ran
        assert (warning.partition("warning: ")[2] in again.stderr) == ("best.csv" not in warning)
    assert again.stdout == done.stdout


def test_verbose_and_informational_modes_print(project):
    (project.results / "best.csv").unlink()
    assert "This was a dry-run" in run(project, "--dry-run").stdout
    assert run(project, "--rulegraph").stdout.startswith("digraph")
    refused = run(project, "--no-such-flag")
    assert refused.returncode == 2
    assert "--no-such-flag" in refused.stderr
    assert "3 of 3 steps" in run(project, "--verbose").stderr


@pytest.mark.parametrize(
    ("body", "cause"),
    [("return 1 / 0", "division by zero"), ("os.kill(os.getpid(), 9)", "SIGKILL")],
)
def test_a_failed_job_shows_its_cause(project, body, cause):
    add_method(project, body)
    done = run(project)
    assert done.returncode == 1
    assert cause in done.stderr
    assert "results/logs/snakemake.log" in done.stderr
    assert "Report:" not in done.stdout + done.stderr
    assert len(done.stderr.splitlines()) < 35


def test_ctrl_c_ends_the_run_and_its_jobs(project):
    add_method(project, "open('asleep', 'w'); time.sleep(600)")
    project.command()
    with started(project.folder, "asleep", "run") as process:
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate(timeout=120)[1]
    assert process.returncode != 0
    assert "Interrupted. Run the same command again" in said
    assert "Traceback" not in said


def test_a_second_compare_cannot_replace_the_first_ones_config(tmp_path):
    def arguments(name, speakers):
        files = builders.embeddings(tmp_path / name, speakers=speakers)
        options = "--vectors", files.vectors, "--cohort", files.cohort, "--trials", files.trials
        return "compare", *options, "--methods", "none"

    with started(tmp_path, "results/store/compare.yaml", *arguments("a", 5)) as first:
        time.sleep(0.1)  # Snakemake is starting, and has not yet read the config
        first.send_signal(signal.SIGSTOP)
        second = scorenorm(*arguments("b", 6), cwd=tmp_path)
        first.send_signal(signal.SIGCONT)
        assert "another run is using this folder" in second.stderr
        said = first.communicate()[1]
    assert first.returncode == 0, said
    assert read_rows(tmp_path / "results" / "eer.csv")[0]["n_target"] == "20"


def test_ctrl_c_while_publishing_leaves_the_old_results(project):
    before = tables(project.results)
    (log := project.results / "logs" / "publish" / "results.log").unlink()
    (project.results / "best.csv").unlink()
    del before["best.csv"]
    project.command()
    with publishing_lock(project.results), started(project.folder, log, "run") as process:
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate(timeout=120)[1]
    assert "Interrupted" in said
    assert tables(project.results) == before
    assert (project.results / "report.html").exists()
