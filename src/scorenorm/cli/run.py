"""scorenorm run"""

import argparse
import os
import re
import sys
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NoReturn

import typer

from scorenorm.errors import ScorenormError
from scorenorm.formats.text import is_pipe, saved_if_piped
from scorenorm.pipeline.workflow.bundled import ROOT, snakefile

LOCAL_CONFIG = Path("config.yaml")
PIPED_CONFIGS = Path(".snakemake", "piped")
SLURM_PROFILE = "profiles/slurm"
_CONFIG_KEY = re.compile(r"[a-zA-Z_][\w-]*\w")  # Snakemake answers any other with a traceback


def run(context: typer.Context) -> None:
    """Run the workflow in this folder. All arguments go to Snakemake.

    Without --configfile it reads ./config.yaml or, if there is none, runs the demo. Without
    --cores it uses them all. Snakemake's output goes to RESULTS/logs/snakemake.log, or with
    --verbose to the terminal.

    \b
      scorenorm run mine.yaml --cores 4
      scorenorm run --dry-run
      scorenorm run --profile profiles/slurm
    """
    from scorenorm.pipeline.config.files import read_config_file

    arguments = list(context.args)
    if verbose := "--verbose" in arguments:
        arguments.remove("--verbose")  # a second one turns on Snakemake's debugging output
    if arguments and (arguments[0].endswith((".yaml", ".yml")) or is_pipe(arguments[0])):
        arguments = ["--configfile", *arguments]
    given = _parsed(arguments)
    for entry in given.config:
        if "=" not in entry:
            raise ScorenormError(
                f"--config takes key=value, not {entry!r}. Put any target before --config."
            )
        if not _CONFIG_KEY.fullmatch(key := entry.partition("=")[0]):
            raise ScorenormError(
                f"--config takes top-level keys such as `seed`, not {key!r}. Set a deeper key in "
                "the config file."
            )
    # Snakemake reads these first, and would name neither a missing file nor a faulty line.
    copies = {path: saved_if_piped(path, PIPED_CONFIGS) for path in given.configfile}
    for path in map(Path, copies.values()) if copies else filter(Path.is_file, [LOCAL_CONFIG]):
        read_config_file(path)
    end = arguments.index("--") if "--" in arguments else len(arguments)
    for option, values in ("--configfile", [*copies.values()]), ("--config", given.config):
        arguments[end:end] = [option, *values] if values else []
    _launch(arguments, verbose=verbose)


def run_config(config: dict[str, Any], name: str, *, cores: str, verbose: bool) -> NoReturn:
    """Save a config that a command has made as RESULTS/store/`name`, and run it.

    The folder is locked from before the file is written until the run ends.
    """
    import yaml

    from scorenorm.pipeline.workflow.lock import run_lock
    from scorenorm.store.atomic import atomic

    results = Path(config["results"]).expanduser()
    with run_lock(results):
        with atomic(results / "store" / name) as temporary:
            temporary.write_text(yaml.safe_dump(config, sort_keys=False), "utf-8")
        _launch([f"--configfile={results / 'store' / name}", "--cores", cores], verbose=verbose)


def snakemake_arguments(arguments: list[str]) -> list[str]:
    """Of an option given twice the last counts, so the user's come last."""
    defaults = ["--configfile", str(LOCAL_CONFIG)] if LOCAL_CONFIG.is_file() else []
    if _parsed(arguments).sets_cores is None and not os.environ.get("SNAKEMAKE_PROFILE"):
        defaults += ["--cores", "all"]
    defaults += ["--snakefile", snakefile()]
    defaults += ["--workflow-profile", str(ROOT / "profiles" / "default")]
    bundled = {} if os.path.exists(SLURM_PROFILE) else {SLURM_PROFILE: str(ROOT / SLURM_PROFILE)}
    for argument in arguments:
        option, equals, value = argument.rpartition("=")
        if option in ("", "--profile"):
            argument = option + equals + bundled.get(os.path.normpath(value), value)
        defaults.append(argument)
    return defaults


def _parsed(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    # Of these options given twice, Snakemake would silently drop the first.
    parser.add_argument("--configfile", "--configfiles", nargs="*", action="extend", default=[])
    parser.add_argument("--config", "-C", nargs="*", action="extend", default=[])
    flags = "-c", "--cores", "-j", "--jobs", "-e", "--executor", "--profile"
    parser.add_argument(*flags, dest="sets_cores", nargs="?", const="")
    return parser.parse_known_args(arguments)[0]


def _launch(arguments: list[str], *, verbose: bool) -> NoReturn:
    """Run Snakemake in this process, so that signals and the exit status are its own."""
    # Under `python -m`, a user's files would hide Snakemake's modules of the same name.
    sys.path = [folder for folder in sys.path if folder != os.getcwd()]
    from snakemake.cli import main

    from scorenorm.cli.terminal import progress_bar

    try:
        with ExitStack() as stack:
            logger = [] if verbose else stack.enter_context(progress_bar())
            sys.exit(main([*logger, *snakemake_arguments(arguments)]))
    finally:
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()  # Snakemake's rate limiter would delay the exit by a second
