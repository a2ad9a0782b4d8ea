import copy
import shutil

import pytest

import builders
from launching import Project, tables
from running import run_config

CONFIG = {
    "shards": 2,
    "corpora": {
        "calls": {"format": "csv", "path": "calls/corpus.csv"},
        "others": {"format": "csv", "path": "others/corpus.csv"},
    },
    "experiments": {
        "watch": {
            "task": "open_set",
            "corpus": "calls",
            "world": "others",
            "protocol": {"enrolled": 6, "unknown": 6, "segment_seconds": 0.5},
            "systems": {"gmm": {"type": "gmm", "components": 2, "world_components": 4}},
            "methods": ["none", "ucn"],
            "cohort_sizes": [1, 3],
            "bootstrap_draws": 200,
        }
    },
}


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A small open-set run on synthetic speech. Copy it, do not change it."""
    folder = tmp_path_factory.mktemp("finished")
    builders.csv_corpus(folder / "calls", name="calls", speakers=12)
    builders.csv_corpus(folder / "others", name="others", speakers=6)
    builders.embeddings(folder / "vectors")
    project = Project(folder, CONFIG)
    project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    shutil.copytree(finished.folder, tmp_path / "project")
    return Project(tmp_path / "project", copy.deepcopy(CONFIG))


@pytest.fixture
def unstarted(project):
    shutil.rmtree(project.results)
    shutil.rmtree(project.folder / ".snakemake")
    return project


@pytest.fixture
def clean_tables(project, monkeypatch):
    """What the project's config and files give in an empty results folder."""

    def run():
        monkeypatch.chdir(project.folder)
        shutil.rmtree("clean", ignore_errors=True)
        return tables(run_config(project.config | {"results": "clean"}, plots=False))

    return run
