"""Where a command writes its result."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from scorenorm.errors import ScorenormError
from scorenorm.formats.text import joined_paths
from scorenorm.store.atomic import atomic


@contextmanager
def opened_output(output: str, *, inputs: Iterable[str | Path | None]) -> Iterator[TextIO]:
    """A file appears whole or not at all. Pipes and devices are written as they are."""
    if os.path.isfile(output) and os.path.realpath(output) in {
        os.path.realpath(path) for paths in inputs if paths for path in joined_paths(paths)
    }:
        raise ScorenormError(f"{output} is one of the inputs. Give -o another name.")
    try:
        if output in ("-", "/dev/stdout"):
            yield sys.stdout
        elif os.path.exists(output) and not os.path.isfile(output):
            with open(output, "w", encoding="utf-8") as file:
                yield file
        else:
            with atomic(Path(output).resolve()) as path, path.open("w", encoding="utf-8") as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ScorenormError(f"{output} cannot be written: {error.strerror}.") from error
