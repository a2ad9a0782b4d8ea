"""Interruptions, full disks, awkward folders and bad input, through the real Snakemake."""

import json
import os
import random
import resource
import shutil
import signal
import time
from contextlib import suppress
from dataclasses import replace

import pytest

from scorenorm.errors import ScorenormError
from scorenorm.pipeline.config.check import check_config
from scorenorm.pipeline.plan.workflow import plan_workflow
from scorenorm.pipeline.workflow.lock import run_lock
from scorenorm.pipeline.workflow.runner import run_job
from scorenorm.store.published import RESULTS, receipt_path

from launching import Project, scorenorm, tables
from running import read_rows


def refusal(project, *arguments, **options):
    done = project.attempt(*arguments, **options)
    assert done.returncode != 0
    assert "Traceback" not in done.stdout
    assert not list(project.results.rglob(".partial-*"))
    return done.stdout


@pytest.mark.parametrize("seed", range(2))
def test_the_same_command_resumes_after_five_kills(unstarted, finished, seed):
    """Kills that spare the jobs leave them to race the next run."""
    moments, groups = random.Random(seed), []
    for _ in range(5):
        run = unstarted.start()
        groups.append(run.pid)
        jobs_to_start = moments.randint(1, 5)
        for line in run.stdout:
            jobs_to_start -= line.startswith("Job ") and "stats" not in line
            if not jobs_to_start:
                break
        time.sleep(moments.uniform(0, 0.6))
        moments.choice([os.kill, os.killpg])(run.pid, signal.SIGKILL)
        run.wait()
        run.stdout.close()
    unstarted.run()
    for group in groups:
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)
    assert tables(unstarted.results) == tables(finished.results)


def test_a_second_run_is_refused(unstarted, finished):
    first = unstarted.start()
    next(line for line in first.stdout if line.startswith("Job ") and "stats" not in line)
    first.send_signal(signal.SIGSTOP)
    try:
        second = unstarted.attempt()
    finally:
        first.send_signal(signal.SIGCONT)
    assert second.returncode != 0
    assert "another run is using this folder" in second.stdout
    first.communicate()
    assert first.returncode == 0
    assert tables(unstarted.results) == tables(finished.results)


def test_clean_is_refused_during_a_run(project):
    with run_lock(project.results):
        done = scorenorm("clean", "config.yaml", "--delete", cwd=project.folder)
    assert "another run is using this folder" in done.stderr


def test_a_full_disk_loses_nothing(project, clean_tables):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    before = tables(project.results)
    project.config["experiments"]["watch"]["systems"]["gmm"]["features"] = "mfcc"
    said = refusal(project, preexec_fn=fill_disk)
    assert "Free some space" in said
    assert "from an earlier config" in said
    assert tables(project.results) == before
    project.run()
    assert tables(project.results) == clean_tables()


def test_one_core_other_shards_and_an_awkward_folder_give_the_same_tables(unstarted, finished):
    folder = unstarted.folder.rename(unstarted.folder.with_name("mes données; $HOME"))
    project = Project(folder, unstarted.config | {"results": "résultats (1) 'x'", "shards": 3})
    corpus = {path: path.stat().st_ctime_ns for path in folder.glob("calls/**/*")}
    project.run(cores=1)
    assert tables(project.results) == tables(finished.results)
    untouched = {path: path.stat().st_ctime_ns for path in folder.glob("calls/**/*")}
    assert untouched == corpus, "a corpus may be read-only"
    assert not project.run()


def test_hostile_names_stay_text(project):
    watch = project.config["experiments"].pop("watch")
    watch["systems"] = {"=1+1": watch["systems"]["gmm"]}
    project.config["experiments"]["../a b; touch hit <script> {x}"] = watch
    project.plots = True
    project.run()
    row = read_rows(project.results / "eer.csv")[0]
    assert (row["experiment"], row["system"]) == ("../a b; touch hit <script> {x}", "'=1+1")
    assert len(list(project.results.glob("*/protocol.csv"))) == 1
    assert not (project.folder / "hit").exists()
    project.run("--report", "snakemake.html")
    page = (project.folder / "snakemake.html").read_text("utf-8")
    assert "speaker-level intervals" in page
    assert ".png" in page


def test_a_newer_format_is_refused(project):
    path = receipt_path(project.results, RESULTS)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    assert "format 99 by a newer scorenorm" in refusal(project)
    assert "format 99" in scorenorm("export", project.results, "watch", "gmm", "none").stderr


def test_a_bad_config_stops_before_any_job(unstarted):
    unstarted.config["experiments"]["watch"]["protocol"]["enroled"] = 3
    said = refusal(unstarted)
    assert "config.yaml:" in said
    assert "experiments.watch.protocol.enroled: unknown key. Did you mean `enrolled`?" in said
    assert not unstarted.results.exists()


def test_a_protocol_that_cannot_be_filled_names_both_numbers(project):
    project.config["experiments"]["watch"]["protocol"]["enrolled"] = 110
    last_words = "\n".join(refusal(project).splitlines()[-10:])
    assert "watch.protocol: 110 enrolled speakers asked for, but only 12" in last_words


def test_truncated_audio_fails_unless_skipped(project):
    path = sorted(project.folder.glob("calls/*/*.wav"))[0]
    path.write_bytes(path.read_bytes()[:5000])
    said = refusal(project)
    assert path.name in said
    assert "skip_unreadable" in said
    project.config["corpora"]["calls"]["skip_unreadable"] = True
    project.run_in_process()
    assert path.name in (project.results / "report.html").read_text("utf-8")
    assert (
        f"{path.parent.name}/{path.name}"
        not in (project.results / "watch" / "protocol.csv").read_text()
    )


def test_a_removed_store_is_rebuilt(project, finished):
    shutil.rmtree(project.results / "store" / "normalise")
    assert project.run().keys() == {"normalise", "publish"}
    assert tables(project.results) == tables(finished.results)


def test_no_input_and_no_file_of_the_user_is_replaced(project):
    protocol = project.config["experiments"]["watch"]["protocol"]
    protocol["split"] = "results/watch/protocol.csv"
    assert "Copy it out of the results folder" in refusal(project)
    del protocol["split"]
    project.config["results"] = "."
    (project.folder / "report.html").write_text("mine")
    assert "no run here has written it" in refusal(project)
    assert (project.folder / "report.html").read_text() == "mine"


def test_a_job_stores_nothing_if_its_code_or_data_changed_after_planning(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    experiment = {"task": "verification", "trials": "vectors/trials.txt"}
    experiment["systems"] = {"cosine": {"type": "embeddings", "vectors": "vectors/eval.ark"}}
    plan = plan_workflow(check_config({"experiments": {"pairs": experiment}})).plan
    job = next(job for job in plan.jobs.values() if job.files)
    with pytest.raises(ScorenormError, match="scorenorm's code changed during the run"):
        run_job(replace(job, source="of other code"), plan.store)
    with open("vectors/trials.txt", "a") as trials:
        trials.write("\n")
    with pytest.raises(ScorenormError, match=r"trials\.txt changed during the run"):
        run_job(job, plan.store)
    assert not (plan.store / job.output).exists()
