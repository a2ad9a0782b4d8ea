"""Never a stale figure and never a lost file: late edits, damage, and the user's own files."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from scorenorm.errors import ScorenormError
from scorenorm.pipeline.workflow import publish
from scorenorm.pipeline.workflow.changed_inputs import require_unchanged_inputs

from launching import tables
from running import plan_config


@pytest.fixture
def watch(project):
    return project.config["experiments"]["watch"]


def files(folder):
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {
        path: path.read_bytes()
        for path in paths
        if path.relative_to(folder).parts[0] not in ("store", "logs")
    }


def flip(path, marker, offset=0):
    content = bytearray(path.read_bytes())
    content[content.index(marker) + offset] ^= 1
    path.write_bytes(content)


def test_an_input_replaced_after_its_last_reader_is_named_and_the_old_results_stay(project):
    (project.folder / "late.py").write_text(
        "def meddle(raw):\n"
        "    with open('vectors/trials.txt', 'a') as trials:\n"
        "        trials.write('eval000-0 eval001-0 nontarget\\n')\n"
        "    return raw.decisions.score\n"
    )
    system = {"type": "embeddings", "vectors": "vectors/eval.ark"}
    pairs = {"task": "verification", "trials": "vectors/trials.txt", "methods": ["late:meddle"]}
    project.config["experiments"] = {"pairs": pairs | {"systems": {"cosine": system}}}
    before = files(project.results)
    done = project.attempt()
    assert done.returncode != 0
    assert "vectors/trials.txt changed during the run" in done.stdout
    assert "from an earlier config or data" in done.stdout
    assert files(project.results).items() >= before.items()


@pytest.mark.parametrize("change", ["audio", "removal", "row"])
def test_a_corpus_changed_late_is_named(project, monkeypatch, change):
    monkeypatch.chdir(project.folder)
    plan = plan_config(project.config)[1].plan
    require_unchanged_inputs(plan.jobs.values(), plan.store)
    *_, other, last = sorted(Path("calls").glob("*/*.wav"))
    if change == "audio":
        shutil.copy(other, last)
    elif change == "removal":
        last.unlink()
    else:
        table = Path("calls/corpus.csv")
        table.write_text("".join(table.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(ScorenormError, match=rf"(?s)corpora\.calls .*{last.name}.* changed during"):
        require_unchanged_inputs(plan.jobs.values(), plan.store)


def test_damaged_intermediates_are_made_again(project, watch, clean_tables):
    for rule in ("gather", "scores"):  # the second is read only to remake the first
        for path in project.results.glob(f"store/{rule}/*.npz"):
            flip(path, b"'descr': '<f", 10)  # swaps < for =, which still parses
    watch["methods"].append("wmn")
    project.run()
    assert "was damaged or missing, and is made again" in project.output
    assert tables(project.results) == clean_tables()


def test_a_damaged_report_is_made_again_before_it_is_published(project):
    before = tables(project.results)
    flip(next(project.results.glob("store/report/*.npz")), b"watch,gmm")
    (project.results / "best.csv").unlink()
    assert project.run() == {"publish": 1}
    assert tables(project.results) == before


@pytest.mark.parametrize("name", ["best.csv", "tables/methods.tex", "watch/protocol.csv"])
def test_a_file_of_the_user_is_never_replaced(project, name):
    project.config["results"] = "mine"
    shutil.copytree(project.folder / "results" / "store", project.results / "store")
    shutil.rmtree(project.results / "store" / "published")
    (project.results / name).parent.mkdir(exist_ok=True)
    (project.results / name).write_text("mine")
    with pytest.raises(ScorenormError, match=f"{name}' would be replaced"):
        project.run_in_process()
    assert (project.results / name).read_text() == "mine"
    assert not (project.results / "eer.csv").exists()


def test_a_changed_result_is_kept_when_it_is_replaced_or_withdrawn(project, watch):
    for name in ("best.csv", "watch/protocol.csv"):
        (project.results / name).write_text(f"my notes on {name}")
    project.config["experiments"] = {"renamed": watch}
    project.run_in_process()
    kept = {path.read_text() for path in project.results.rglob("*.bak")}
    assert kept == {"my notes on best.csv", "my notes on watch/protocol.csv"}


def test_equal_files_are_adopted_after_the_store_was_deleted(project):
    before = files(project.results)
    shutil.rmtree(project.results / "store")
    project.run_in_process()
    assert files(project.results) == before


@pytest.mark.parametrize("failing", [1, 5])
def test_a_disk_that_fills_while_publishing_leaves_the_old_results(
    project, watch, monkeypatch, failing
):
    write_bytes, written = Path.write_bytes, []

    def fill(path, content):
        if "store" not in path.parts:
            written.append(path)
            if len(written) > failing:
                raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, content)

    before = files(project.results)
    watch["cohort_sizes"] = [2]
    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(OSError, match="No space"):
        project.run_in_process()
    assert files(project.results) == before


def test_publishing_resumes_after_an_interruption_between_renames(
    project, watch, monkeypatch, clean_tables
):
    def interrupt(source, target):
        if Path(target).name == "best.csv":
            raise KeyboardInterrupt
        os.rename(source, target)

    watch["cohort_sizes"] = [2]
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(publish.os, "replace", interrupt)
        project.run_in_process()
    project.run_in_process()
    assert tables(project.results) == clean_tables()
    assert not list(project.results.rglob("*.bak"))
