"""scorenorm run"""

import argparse
import os
import re
import sys
from pathlib import Path
from typing import NoReturn

import typer

from scorenorm.pipeline.workflow.bundled import ROOT

LOCAL_CONFIG = Path("config.yaml")
_SETS_CORES = re.compile(r"-[a-zA-Z]*[cje]|--(cores|jobs|executor|profile)")


def run(context: typer.Context) -> None:
    """Run the workflow in this folder. All arguments go to Snakemake.

    Without --configfile it reads ./config.yaml or, if there is none, runs the demo. Without
    --cores it uses them all.

    \b
      scorenorm run mine.yaml --cores 4
      scorenorm run --dry-run
      scorenorm run --profile profiles/slurm
    """
    from scorenorm.pipeline.config.files import read_config_file

    arguments = context.args
    if arguments and arguments[0].endswith((".yaml", ".yml")):
        arguments = ["--configfile", *arguments]
    # Snakemake reads these first, and would name neither a missing file nor a faulty line.
    for path in _config_files(arguments) or filter(Path.is_file, [LOCAL_CONFIG]):
        read_config_file(path)
    launch(arguments)


def _config_files(arguments: list[str]) -> list[Path]:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    return parser.parse_known_args(arguments)[0].configfile


def launch(arguments: list[str]) -> NoReturn:
    """Become Snakemake. Of an option given twice the last counts, so the user's come last."""
    defaults = ["--configfile", str(LOCAL_CONFIG)] if LOCAL_CONFIG.is_file() else []
    if not any(map(_SETS_CORES.match, arguments)):
        defaults += ["--cores", "all"]
    defaults += ["--snakefile", str(ROOT / "Snakefile")]
    defaults += ["--workflow-profile", str(ROOT / "profiles" / "default")]
    slurm = "profiles/slurm"
    if not os.path.exists(slurm):
        arguments = [str(ROOT / slurm) if each == slurm else each for each in arguments]
    sys.stdout.flush()
    # -P keeps a user's files from hiding modules of the same name.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *defaults, *arguments])
