"""Options that several commands share."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scorenorm.errors import ScorenormError

if TYPE_CHECKING:
    from scorenorm.pipeline.config.check import Config
    from scorenorm.pipeline.plan.workflow import Workflow

Results = Annotated[Path | None, typer.Option(help="Overrides the config's `results`.")]
Seed = Annotated[int | None, typer.Option(help="Overrides the config's `seed`.")]
ExactNames = Annotated[
    bool, typer.Option("--exact-names", help="Names such as anna and ANNA are two speakers.")
]
Plugins = Annotated[
    list[str] | None,
    typer.Option(
        "--plugin", metavar="MODULE:CLASS", help="A trained plug-in to import. May be repeated."
    ),
]


def plugin_classes(names: list[str] | None) -> list[type]:
    from scorenorm.store.user_code import imported

    classes = []
    for name in dict.fromkeys(names or []):
        with redirect_stdout(sys.stderr), imported(name, "--plugin") as kind:
            if not isinstance(kind, type):
                raise ScorenormError(
                    f"`{name}` is a function, and only a plug-in class goes into a bundle. Write "
                    "it as a class with `fit` and `apply`, or name a built-in method."
                )
            classes.append(kind)
    return classes


def file_option(description: str, *names: str) -> object:
    return typer.Option(*names, metavar="FILE", help=description, show_default=False)


def load_file(path: Path, results: Path | None, seed: int | None) -> "tuple[Config, Workflow]":
    from scorenorm.pipeline.config.files import read_config_file
    from scorenorm.pipeline.workflow.loading import load
    from scorenorm.progress import show_progress

    show_progress()
    overrides = {"results": results and str(results), "seed": seed}
    given = read_config_file(path) | {k: v for k, v in overrides.items() if v is not None}
    return load(given, [path])


def require_trials_or_gallery(
    trials: object, gallery: object, probes: object, *, open_set: bool
) -> None:
    if (gallery or probes) and not open_set:
        raise ScorenormError("--gallery and --probes describe an open set. Add --open-set.")
    if trials and (gallery or probes):
        raise ScorenormError("--trials already lists the tests. Leave out --gallery and --probes.")
    if not trials and not (gallery and probes):
        wanted = "--gallery and --probes, or --trials" if open_set else "--trials"
        raise ScorenormError(f"There is nothing to score. Give {wanted}.")
