"""scorenorm run"""

import argparse
import os
import re
import sys
from pathlib import Path
from typing import NoReturn

import typer

from scorenorm.formats.text import is_pipe, saved_if_piped
from scorenorm.pipeline.workflow.bundled import ROOT

LOCAL_CONFIG = Path("config.yaml")
PIPED_CONFIGS = Path(".snakemake", "piped")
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
    if arguments and (arguments[0].endswith((".yaml", ".yml")) or is_pipe(arguments[0])):
        arguments = ["--configfile", *arguments]
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    # Of these options given twice, Snakemake would silently drop the first.
    parser.add_argument("--configfile", "--configfiles", nargs="*", action="extend", default=[])
    parser.add_argument("--config", "-C", nargs="*", action="extend", default=[])
    given, _ = parser.parse_known_args(arguments)
    # Snakemake reads these first, and would name neither a missing file nor a faulty line.
    copies = {path: saved_if_piped(path, PIPED_CONFIGS) for path in given.configfile}
    for path in map(Path, copies.values()) if copies else filter(Path.is_file, [LOCAL_CONFIG]):
        read_config_file(path)
    end = arguments.index("--") if "--" in arguments else len(arguments)
    for option, values in ("--configfile", [*copies.values()]), ("--config", given.config):
        arguments[end:end] = [option, *values] if values else []
    launch(arguments)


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
