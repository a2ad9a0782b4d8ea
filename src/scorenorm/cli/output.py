"""Where a command writes its result, and the one guard against losing a file by that."""

import os
import sys
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from scorenorm.errors import ScorenormError
from scorenorm.formats.text import is_pipe, joined_paths
from scorenorm.formats.vector_files import VECTOR_SUFFIXES
from scorenorm.store.atomic import atomic

Inputs = Iterable[str | Path | None]  # files; "a + b" is two, and "-" is standard input


def guard_output(output: str | Path, inputs: Inputs, *, is_bundle: bool = False) -> None:
    """Refuse an output that is an input under any name, or that would replace a bundle or config.

    `inputs` is read only if the output exists, so a generator may search for them at leisure.
    """
    if not os.path.isfile(output):
        return
    for name in (name for names in inputs if names for name in joined_paths(names)):
        path = "/dev/stdin" if name == "-" else name
        if os.path.exists(path) and os.path.samefile(path, output):
            alias = "" if Path(path) == Path(output) else f", as {path}"
            raise ScorenormError(f"{output} is one of the inputs{alias}. Give -o another name.")
        if is_pipe(path) and Path(output).suffix.lower()[1:] in VECTOR_SUFFIXES:
            raise ScorenormError(  # a piped scp cannot be read ahead to find its arks
                f"{output} may be one of the inputs behind {path}. Give -o another name."
            )
    if Path(output).suffix.lower() in (".yaml", ".yml"):
        raise ScorenormError(
            f"{output} looks like a config, and would be lost. Give -o another name."
        )
    if not is_bundle and _holds_bundle(output):
        raise ScorenormError(f"{output} is a bundle, and would be lost. Give -o another name.")


@contextmanager
def output_file(output: str | Path, *, inputs: Inputs) -> Iterator[Path]:
    """A temporary file that becomes the output on success. A link to the output stays a link."""
    guard_output(output, inputs)
    with atomic(Path(output).resolve()) as temporary:
        temporary.touch()  # so that a folder without write access fails before the work
        yield temporary


@contextmanager
def opened_output(output: str, *, inputs: Inputs) -> Iterator[TextIO]:
    """A text file appears whole or not at all. Pipes and devices are written as they are."""
    try:
        if output in ("-", "/dev/stdout"):
            yield sys.stdout
        elif os.path.exists(output) and not os.path.isfile(output):
            with open(output, "w", encoding="utf-8") as file:
                yield file
        else:
            with (
                output_file(output, inputs=inputs) as path,
                path.open("w", encoding="utf-8") as file,
            ):
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ScorenormError(f"{output} cannot be written: {error.strerror}.") from error


def _holds_bundle(path: str | Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "bundle.json" in archive.namelist()
    except zipfile.BadZipFile:
        return False
