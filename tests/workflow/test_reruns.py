"""After any edit the results equal a clean run's, and only what depends on the edit runs."""

import copy
import os
import shutil

import kaldiio
import pytest
import soundfile

from launching import ROOT, scorenorm, tables
from running import read_rows

TRAINING = {"features", "world", "models", "scores"}
PAIRS = {
    "task": "verification",
    "trials": "vectors/trials.txt",
    "speakers": "vectors/utt2spk",
    "systems": {
        "cosine": {"type": "embeddings", "vectors": "vectors/eval.ark"},
    },
    "methods": ["none"],
}


@pytest.fixture
def watch(project):
    return project.config["experiments"]["watch"]


def backdate(path):
    os.utime(path, (1e9, 1e9))


def reversed_keys(value):
    if not isinstance(value, dict):
        return value
    return {key: reversed_keys(value[key]) for key in reversed(value)}


def use_copy_of_library(project):
    copied = project.folder / "site" / "scorenorm"
    shutil.copytree(ROOT / "src" / "scorenorm", copied)
    shutil.copytree(ROOT / "workflow_scripts", copied / "bundled" / "workflow_scripts")
    project.environment["PYTHONPATH"] = str(copied.parent)
    return copied


def test_nothing_runs_without_a_real_edit(project):
    for path in project.folder.glob("calls/**/*"):
        path.touch()
    project.config = reversed_keys(project.config)
    assert not project.run()

    for path in use_copy_of_library(project).rglob("*.py"):
        path.write_text(f"# Reinstalled, with another comment.\n{path.read_text()}")
    shutil.rmtree(project.folder / ".snakemake")
    assert not project.run()


def test_methods_and_sizes_come_and_go_without_training(project, watch, clean_tables):
    watch.update(methods=["none", "wmn", "cn"], cohort_sizes=[2])
    ran = project.run_in_process()
    assert not ran.keys() & (TRAINING | {"gather"})
    assert ran["normalise"] == 2
    rows = read_rows(project.results / "eer.csv")
    assert {(row["method"], row["cohort_size"]) for row in rows} == {
        ("none", ""),
        ("wmn", ""),
        ("cn", "2"),
    }
    assert tables(project.results) == clean_tables()


def test_a_model_setting_keeps_features_and_world_and_comes_back_free(project, watch, clean_tables):
    before = tables(project.results)
    shutil.rmtree(project.folder / ".snakemake")
    watch["systems"]["gmm"]["components"] = 4
    assert project.run().keys() & TRAINING == {"models", "scores"}
    assert before != tables(project.results) == clean_tables()

    watch["systems"]["gmm"]["components"] = 2
    assert project.run("results/eer.csv") == {"publish": 1}
    assert tables(project.results) == before


def test_a_feature_setting_reruns_all_after_it(project, watch, clean_tables):
    watch["systems"]["gmm"]["features"] = {"type": "lpcc", "coefficients": 12}
    ran = project.run_in_process()
    assert ran.keys() >= TRAINING
    assert not ran.keys() & {"manifest", "protocol"}
    assert tables(project.results) == clean_tables()


def test_new_experiments_and_systems_share_features_and_world(project, watch, clean_tables):
    before = tables(project.results)
    shorter = copy.deepcopy(watch)
    shorter["protocol"]["segment_seconds"] = 1
    shorter["repeats"] = 2
    project.config["experiments"]["longer"] = shorter
    watch["systems"]["map"] = {"type": "gmm_map", "world_components": 4, "top_components": 2}
    ran = project.run_in_process()
    assert not ran.keys() & {"manifest", "features", "world"}
    assert ran["evaluate"] == 3
    assert set(before["eer.csv"].splitlines()) < set(
        tables(project.results)["eer.csv"].splitlines()
    )
    assert tables(project.results) == clean_tables()

    del project.config["experiments"]["longer"], watch["systems"]["map"]
    assert project.run() == {"publish": 1}
    assert tables(project.results) == before
    assert not (project.results / "longer").exists()


def test_audio_changed_with_an_older_time_reruns_one_shard(project, clean_tables):
    before = tables(project.results)
    path = sorted(project.folder.glob("calls/*/*.wav"))[0]
    samples, rate = soundfile.read(path)
    soundfile.write(path, samples[::-1], rate)
    backdate(path)
    ran = project.run_in_process()
    assert (ran["features"], ran["world"]) == (1, 0)
    assert before != tables(project.results) == clean_tables()


def test_audio_removed_and_added(project, clean_tables):
    before = tables(project.results)
    table = project.folder / "calls" / "corpus.csv"
    lines = table.read_text().splitlines(keepends=True)
    table.write_text("".join(lines[:-1]))
    assert project.run_in_process()["features"] == 1
    assert before != tables(project.results) == clean_tables()

    table.write_text("".join(lines))
    backdate(table)
    assert not project.run_in_process()
    assert tables(project.results) == before


def test_a_transcript_that_the_task_ignores_trains_nothing(project):
    table = project.folder / "calls" / "corpus.csv"
    table.write_text(f"{table.read_text().rstrip()} again\n")
    assert not project.run_in_process().keys() & TRAINING


def test_a_changed_prompt_reaches_the_prompted_task(project, clean_tables):
    project.config["experiments"] = {
        "prompts": {
            "task": "prompted",
            "corpus": "calls",
            "world": "others",
            "protocol": {"enrol_utterances": 2},
            "systems": {"hmm": {"type": "hmm", "gaussians": 1}},
            "methods": ["none"],
        }
    }
    project.run("results/prompts/trials.csv", "results/prompts/protocol.csv")
    assert len(list(project.results.glob("store/features/*"))) == 4, "only the first run's"
    project.run_in_process()
    before = tables(project.results)
    table = project.folder / "calls" / "corpus.csv"
    table.write_text(f"{table.read_text().rstrip()} zzyzxq\n")
    backdate(table)
    assert not project.run_in_process().keys() & {"features", "world"}
    assert before != tables(project.results) == clean_tables()


def test_vectors_changed_with_an_older_time(project, clean_tables):
    project.config["experiments"] = {"pairs": PAIRS}
    project.run_in_process()
    before = tables(project.results)
    path = project.folder / "vectors" / "eval.ark"
    vectors = {name: vector[::-1] + 1 for name, vector in kaldiio.load_ark(str(path))}
    kaldiio.save_ark(str(path), vectors)
    backdate(path)
    assert project.run_in_process()["protocol"] == 0
    assert before != tables(project.results) == clean_tables()


def test_a_plugin_changed_with_the_same_size_and_time(project, watch):
    def error_rate():
        rows = read_rows(project.results / "eer.csv")
        return next(float(row["eer_pct"]) for row in rows if row["method"] == "mine:signed")

    (project.folder / "mine.py").write_text(
        "from sign import SIGN\ndef signed(raw):\n    return SIGN * raw.relative_scores\n"
    )
    sign = project.folder / "sign.py"
    watch["methods"].append("mine:signed")
    rates = []
    for text in ("SIGN = +1", "SIGN = -1"):
        sign.write_text(text)
        backdate(sign)
        ran = project.run()
        assert ran["normalise"] == 1
        assert not ran.keys() & TRAINING
        rates.append(error_rate())
    assert rates[0] != rates[1] == pytest.approx(100 - rates[0], abs=0.01)


def test_library_code_reruns_the_jobs_that_import_it(project):
    before = tables(project.results)
    normalised = use_copy_of_library(project) / "norms" / "normalised.py"
    source = normalised.read_text()
    assert "np.asarray(scores," in source
    normalised.write_text(source.replace("np.asarray(scores,", "np.asarray(-scores,"))
    backdate(normalised)
    ran = project.run()
    assert ran["normalise"] == 2
    assert not ran.keys() & TRAINING
    assert tables(project.results)["eer.csv"] != before["eer.csv"]


def test_an_edited_or_deleted_result_is_restored(project):
    before = tables(project.results)
    (project.results / "eer.csv").write_text("saved by a spreadsheet")
    assert project.run() == {"publish": 1}
    assert "eer.csv was edited or damaged" in project.output
    unnamed_by_any_rule = project.results / "tables" / "methods.md"
    unnamed_by_any_rule.unlink()
    assert project.run() == {"publish": 1}
    assert unnamed_by_any_rule.exists()
    assert tables(project.results) == before


def test_a_listing_of_another_config_is_withdrawn(project, watch):
    before = tables(project.results)
    project.config["experiments"] = {"other": watch}
    project.run("results/other/protocol.csv")
    project.config["experiments"] = {"watch": watch}
    assert project.run() == {"publish": 1}
    assert tables(project.results) == before


def test_clean_keeps_the_scores_of_the_published_results(project, watch):
    export = "export", "results", "watch", "gmm", "none"
    before = scorenorm(*export, cwd=project.folder).stdout
    watch["systems"]["gmm"]["components"] = 4
    project.command()
    removed = scorenorm("clean", "config.yaml", "--delete", cwd=project.folder).stdout
    assert "store/scores" in removed
    assert scorenorm(*export, cwd=project.folder).stdout == before != ""


def test_clean_removes_only_what_the_config_no_longer_needs(project, watch):
    def files():
        found = set(project.results.rglob("*"))
        return {path for path in found if path.is_file() and path.parent.name != "cache"}

    old_models = set(project.results.glob("store/models/*"))
    watch["systems"]["gmm"]["components"] = 4
    project.run()
    for name in ("notes.txt", "store/models/notes.txt"):
        (project.results / name).write_text("mine")
    before = files()

    listing = scorenorm("clean", "config.yaml", cwd=project.folder)
    listed = {project.folder / line for line in listing.stdout.splitlines()}
    assert old_models < listed
    assert files() == before

    assert scorenorm("clean", "config.yaml", "--delete", cwd=project.folder).returncode == 0
    assert files() == before - listed
    assert {path.suffix for path in listed} == {".npz", ".log"}
    assert not project.run()
    watch["methods"].append("tnorm")
    assert not project.run_in_process().keys() & TRAINING
