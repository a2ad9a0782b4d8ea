"""Remake all that the tests keep of release 0.1.0, from a checkout of its commit, 03a5c45.

    git worktree add ../release 03a5c45
    python tests/release/remake.py ../release [PART ...]

A part is the name of a run in runs.py, `format_1` or `surface`. The default is all of them.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path
from pkgutil import resolve_name
from unittest import mock

import runs
import yaml

HERE = Path(__file__).resolve().parent
LISTING_ROWS = 50  # kept of each protocol.csv and trials.csv
SECTIONS = {
    "top level": "experiment:TopLevel",
    "experiment": "experiment:Experiment",
    "local corpus": "corpus:LocalCorpus",
    "downloaded corpus": "corpus:DownloadedCorpus",
    "synthetic corpus": "corpus:GeneratedCorpus",
    "protocol": "protocol:SpeakerProtocol",
    "protocol beside trials": "protocol:WorldProtocol",
    "prompted protocol": "prompted:PromptedProtocol",
    "features": "features:Features",
    "gmm": "gmm:GmmSystem",
    "gmm_map": "gmm:GmmMapSystem",
    "hmm": "prompted:HmmSystem",
    "embeddings": "embeddings:EmbeddingsSystem",
    "scores": "imported:ImportedSystem",
}


def remake_tables(name):
    with mock.patch("scorenorm.plan.report.PLOT_JOBS", 0):
        results = resolve_name("running:run_config")(runs.RUNS[name]())
    golden = HERE / "golden" / name
    shutil.rmtree(golden, ignore_errors=True)
    for path in (*results.glob("*.csv"), *results.glob("*/*.csv")):
        with open(path, encoding="utf-8", newline="") as file:
            rows = list(csv.reader(file))
        target = golden / path.relative_to(results)
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(target, "w", encoding="utf-8", newline="") as file:
            kept = rows if path.parent == results else rows[: LISTING_ROWS + 1]
            csv.writer(file, lineterminator="\n").writerows(kept)


def remake_folder():
    def scorenorm(*arguments):
        command = [sys.executable, "-m", "scorenorm", *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout

    def anonymous(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    config = runs.stored_folder()
    Path("config.yaml").write_text(yaml.safe_dump(config))
    scorenorm("run", "--cores", "1")
    for method in config["experiments"]["pairs"]["methods"]:
        Path(f"{method}.exported").write_bytes(
            scorenorm("export", "results", "pairs", "cosine", method)
        )
    for caches in (".snakemake", "results/store/cache"):  # they hold absolute paths
        shutil.rmtree(caches)
    with tarfile.open(HERE / "format_1.tar.xz", "w:xz") as archive:
        archive.add(".", filter=anonymous)


def remake_surface(checkout):
    import surface

    sections = {key: resolve_name(f"scorenorm.config.{name}") for key, name in SECTIONS.items()}
    described = {
        "functions": surface.functions(),
        "attributes": surface.attributes(),
        "commands": surface.commands(),
        "config_keys": surface.config_keys(sections),
        "rules": surface.rules(checkout / "Snakefile", "."),
    }
    (HERE / "surface.json").write_text(json.dumps(described, indent=1) + "\n")


def main(checkout, *parts):
    checkout = Path(checkout).resolve()
    sys.path[:0] = [str(checkout / "src"), str(checkout / "tests")]
    os.environ["PYTHONPATH"] = str(checkout / "src")
    for part in parts or [*runs.RUNS, "format_1", "surface"]:
        print(part, flush=True)
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            if part == "format_1":
                remake_folder()
            elif part == "surface":
                remake_surface(checkout)
            else:
                remake_tables(part)


if __name__ == "__main__":
    main(*sys.argv[1:])
