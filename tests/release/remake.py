"""Remake what the tests keep of version 0.1.0, from a checkout of the commit that wrote it.

    git worktree add ../release 4841408
    python tests/release/remake.py ../release bundles surface

    git worktree add ../first 03a5c45
    python tests/release/remake.py ../first format_1 [RUN ...]

A run is one of those in runs.py, and gives its folder under golden/.
"""

import csv
import json
import os
import re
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


def scorenorm(*arguments):
    command = [sys.executable, "-m", "scorenorm", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def pack(name, paths):
    def anonymous(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    with tarfile.open(HERE / name, "w:xz") as archive:
        for path in paths:
            archive.add(path, filter=anonymous)


def remake_bundles():
    from release import bundles

    run_config = resolve_name("running:run_config")
    run_config(bundles.vector_study(), plots=False)
    run_config(bundles.audio_study() | {"results": "heard"}, plots=False)
    for name, (experiment, system, method) in bundles.ROWS.items():
        results = "results" if name in bundles.OF_VECTORS else "heard"
        row = [results, experiment, "--system", system, "--method", method]
        scorenorm("bundle", *row, "-o", f"{name}.npz")
        Path(f"{name}.json").write_text(json.dumps(bundles.use(f"{name}.npz")))
    shutil.rmtree("results/store/cache", ignore_errors=True)  # it holds absolute paths
    files = [f"{name}.{suffix}" for name in bundles.ROWS for suffix in ("npz", "json")]
    pack("bundles.tar.xz", [*files, "results"])


def remake_folder():
    config = runs.stored_folder()
    Path("config.yaml").write_text(yaml.safe_dump(config))
    scorenorm("run", "--cores", "1")
    for method in config["experiments"]["pairs"]["methods"]:
        Path(f"{method}.exported").write_bytes(
            scorenorm("export", "results", "pairs", "cosine", method)
        )
    for caches in (".snakemake", "results/store/cache"):  # they hold absolute paths
        shutil.rmtree(caches)
    pack("format_1.tar.xz", ["."])


def remake_surface(checkout):
    """Keeps only the names that the release's pages for users show as code."""
    import surface

    pages = {*checkout.glob("docs/*.md"), checkout / "README.md"}
    text = "\n".join(path.read_text() for path in pages - {checkout / "docs" / "architecture.md"})
    code = "\n".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))
    shown = set(re.findall(r"[\w-]+", code))

    def documented(names):
        return [name for name in names if name in shown]

    def is_used(parameter):
        name, kind, default = parameter.split(" ", 2)
        return name in shown or kind != "KEYWORD_ONLY" or default == "required"

    functions = {name: [*filter(is_used, each)] for name, each in surface.functions().items()}
    commands = surface.commands()
    for command in commands.values():
        command["flags"] = documented(command["flags"])
    sections = {
        "top level": "pipeline.config.experiment:TopLevel",
        "experiment": "pipeline.config.experiment:Experiment",
        "local corpus": "pipeline.config.corpus:LocalCorpus",
        "downloaded corpus": "pipeline.config.corpus:DownloadedCorpus",
        "synthetic corpus": "pipeline.config.corpus:GeneratedCorpus",
        "protocol": "pipeline.config.protocol:SpeakerProtocol",
        "protocol beside trials": "pipeline.config.protocol:WorldProtocol",
        "prompted protocol": "pipeline.config.protocol:PromptedProtocol",
        "features": "features.settings:Features",
    }
    keys = surface.config_keys({k: resolve_name(f"scorenorm.{v}") for k, v in sections.items()})
    with_rules = " ".join(re.findall(r"--(?:forcerun|set-resources|set-threads|until) .*", code))
    attributes = {name: documented(each) for name, each in surface.attributes().items()}
    attributes["Cohort"].remove("speakers")  # the docs show the word only in other meanings
    described = {
        "functions": functions,
        "attributes": attributes,
        "commands": commands,
        "config_keys": {place: documented(each) for place, each in keys.items()},
        "rules": sorted(
            set(surface.rules(checkout / "Snakefile", ".")) & set(re.findall(r"\w+", with_rules))
        ),
    }
    lines = [
        f' "{part}": ' + json.dumps(each).replace("], ", "],\n  ").replace("}, ", "},\n  ")
        for part, each in described.items()
    ]
    (HERE / "surface.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main(checkout, *parts):
    checkout = Path(checkout).resolve()
    sys.path[:0] = [str(checkout / "src"), str(checkout / "tests")]
    sys.path.append(str(HERE.parent))
    os.environ["PYTHONPATH"] = str(checkout / "src")
    for part in parts:
        print(part, flush=True)
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            if part == "format_1":
                remake_folder()
            elif part == "bundles":
                remake_bundles()
            elif part == "surface":
                remake_surface(checkout)
            else:
                remake_tables(part)


if __name__ == "__main__":
    main(*sys.argv[1:])
