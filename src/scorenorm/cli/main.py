"""Registers the commands, and turns their errors into messages."""

import os
import sys
import warnings
from typing import Annotated

import typer

from scorenorm.cli.apply import apply
from scorenorm.cli.bundle import bundle
from scorenorm.cli.check import check
from scorenorm.cli.clean import clean
from scorenorm.cli.compare import compare
from scorenorm.cli.embed import embed
from scorenorm.cli.enrol import enrol
from scorenorm.cli.eval import evaluate
from scorenorm.cli.export import export
from scorenorm.cli.init import init
from scorenorm.cli.norm import normalise
from scorenorm.cli.prompt import prompt
from scorenorm.cli.repeats import Commands
from scorenorm.cli.retune import retune
from scorenorm.cli.run import run
from scorenorm.cli.search import search
from scorenorm.cli.show import show
from scorenorm.errors import ScorenormError, in_words
from scorenorm.process import tune_process

app = typer.Typer(
    cls=Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(init)
app.command()(check)
app.command(
    context_settings={
        "allow_extra_args": True,
        "ignore_unknown_options": True,
        "allow_interspersed_args": False,
        "help_option_names": ["--help"],
    }
)(run)
app.command()(compare)
app.command()(embed)
app.command()(export)
app.command("eval")(evaluate)
app.command("norm")(normalise)
app.command()(bundle)
app.command()(apply)
app.command()(search)
app.command()(enrol)
app.command()(prompt)
app.command()(retune)
app.command()(show)
app.command()(clean)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("scorenorm"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Which score normalisation, at which cohort size, and is the difference significant?"""


def main() -> None:
    tune_process()
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        app(prog_name="scorenorm")
    except BrokenPipeError:
        os._exit(1)  # the reader, such as `head`, closed the pipe
    except (ScorenormError, OSError, MemoryError) as error:
        sys.exit(f"error: {in_words(error)}")
