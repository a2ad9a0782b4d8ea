"""scorenorm run"""

import os
import re
import sys
from pathlib import Path
from typing import NoReturn

import typer

from scorenorm.workflow.bundled import ROOT

LOCAL_CONFIG = Path("config.yaml")
_SETS_CORES = re.compile(r"-[a-zA-Z]*[cje]|--(cores|jobs|executor|profile)")


def run(context: typer.Context) -> None:
    """Run the workflow in this folder. All arguments go to Snakemake.

    Without --configfile it reads ./config.yaml or, if there is none, runs the demo. Without
    --cores it uses them all.

    \b
      scorenorm run --cores 4 --configfile mine.yaml
      scorenorm run --dry-run
      scorenorm run --profile profiles/slurm
    """
    launch(context.args)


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
