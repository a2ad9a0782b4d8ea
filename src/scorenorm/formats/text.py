"""Opens users' text files, with errors that name the file."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from scorenorm.errors import ScorenormError


def name_of(path: str | Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


@contextmanager
def reporting_read_errors(path: str | Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise ScorenormError(
            f'{name_of(path)}: not UTF-8 text. Save it as UTF-8 (in a spreadsheet, as "CSV UTF-8"),'
            " or unpack it if it is compressed."
        ) from error
    except OSError as error:
        raise ScorenormError(f"{name_of(path)}: {error.strerror}, so it cannot be read.") from error


@contextmanager
def open_text(path: str | Path, encoding: str = "utf-8-sig") -> Iterator[TextIO]:
    """Open the file, or standard input for "-"."""
    source = sys.stdin.fileno() if str(path) == "-" else path
    with reporting_read_errors(path), open(source, encoding=encoding, closefd=source is path) as f:
        yield f


def read_lines(path: str | Path, encoding: str = "utf-8-sig") -> list[str]:
    with open_text(path, encoding) as file:
        lines = file.readlines()
        if any("\0" in line for line in lines):
            raise UnicodeError
    return lines
