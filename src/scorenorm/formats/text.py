"""Opening a user's list, with errors that name it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from scorenorm.errors import ScorenormError


def name_of(path: str | Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


@contextmanager
def naming_failures(path: str | Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise ScorenormError(
            f"{name_of(path)}: this is not UTF-8 text. Unpack it, or save it as UTF-8."
        ) from error
    except OSError as error:
        raise ScorenormError(f"{name_of(path)}: {error.strerror or error}.") from error


@contextmanager
def open_text(path: str | Path) -> Iterator[TextIO]:
    """The file, or standard input for "-"."""
    piped = str(path) == "-"
    with (
        naming_failures(path),
        open(
            sys.stdin.fileno() if piped else path, encoding="utf-8-sig", closefd=not piped
        ) as file,
    ):
        yield file


def read_text(path: str | Path) -> str:
    with open_text(path) as file:
        return file.read()
