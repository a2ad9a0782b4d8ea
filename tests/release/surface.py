"""Describe the public surface of whichever scorenorm is on the path."""

import dataclasses
import inspect
import subprocess
import sys
from importlib import import_module
from pkgutil import resolve_name

import typer

import scorenorm
from scorenorm.systems.registry import SYSTEMS


def _parameters(function):
    """Name, kind and default of each. A default that is not a plain value shows as `...`."""

    def default(value):
        if value is inspect.Parameter.empty:
            return None
        return repr(value) if isinstance(value, int | float | str | None) else "..."

    parameters = inspect.signature(function).parameters.values()
    return [
        f"{each.name} {each.kind.name} {default(each.default) or 'required'}" for each in parameters
    ]


def functions():
    found = {name: getattr(scorenorm, name) for name in scorenorm.__all__}
    # Of the classes, the docs show only `Gmm` being called.
    return {
        name: [] if isinstance(each, type) and name != "Gmm" else _parameters(each)
        for name, each in found.items()
    }


def attributes():
    """Of the public classes, and of the objects that a plug-in reaches through `RawScores`."""
    beside = vars(sys.modules[scorenorm.RawScores.__module__])
    classes = [scorenorm.Gmm, scorenorm.Match, scorenorm.RawScores, scorenorm.Recogniser]
    classes += [beside[name] for name in ("Decisions", "Cohort", "Conditions")]

    def names(cls):
        fields = [f.name for f in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
        every = {*dir(cls), *inspect.get_annotations(cls), *fields}
        if cls is not scorenorm.Recogniser:  # these take the store's objects, which are not public
            every -= {"save", "load"}
        return sorted(name for name in every - set(dir(tuple)) if not name.startswith("_"))

    return {cls.__name__: names(cls) for cls in classes}


def commands():
    main = typer.main.get_command(import_module("scorenorm.cli.main").app)
    return {
        name: {
            "arguments": [p.name for p in command.params if p.param_type_name == "argument"],
            "flags": sorted(
                flag
                for p in command.params
                if p.param_type_name == "option"
                for flag in (*p.opts, *p.secondary_opts)
            ),
            "required": sorted(p.opts[0] for p in command.params if p.required),
        }
        for name, command in {"scorenorm": main, **main.commands}.items()
    }


def config_keys(sections):
    """`sections` maps a place in the config to the class that validates it. Adds the systems."""
    sections = sections | {kind: resolve_name(settings) for kind, settings in SYSTEMS.items()}
    return {place: sorted(section.model_fields) for place, section in sections.items()}


def rules(snakefile, folder):
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(snakefile), "--list-rules"]
    listed = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return sorted(line.split()[0] for line in listed.stdout.splitlines() if line[:1].isalpha())
