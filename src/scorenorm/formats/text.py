"""Opens users' text files, with errors that name the file."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import TextIO, cast

from scorenorm.errors import ScorenormError
from scorenorm.formats.unsupported import refuse_unsupported
from scorenorm.store.atomic import atomic

PATH_JOINER = " + "
MAX_LINE = 10_000_000  # characters; one line of a spk2utt can list a whole corpus


def name_of(path: str | Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def joined_paths(paths: str | Path) -> list[str]:
    """The files in "a + b", which are read as one. A repeated option is joined in this way."""
    return [str(paths)] if os.path.exists(paths) else str(paths).split(PATH_JOINER)


def is_pipe(path: str | Path) -> bool:
    """Whether the file can be read only once, like the shell's `<(...)`."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def saved_if_piped(path: str | Path, folder: Path) -> str:
    """The path, or that of a pipe's copy in `folder`, which the workflow's jobs can read."""
    if not is_pipe(path):
        return str(path)
    with reporting_read_errors(path):
        content = Path(path).read_bytes()
    copy = folder / hashlib.sha256(content).hexdigest()[:20]
    if not copy.exists():
        with atomic(copy) as temporary:
            temporary.write_bytes(content)
    return str(copy)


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
        refuse_unsupported(cast(BufferedReader, f.buffer).peek(), name_of(path), "table")
        yield f


def read_lines(path: str | Path, encoding: str = "utf-8-sig") -> Iterator[str]:
    with open_text(path, encoding) as file:
        while line := file.readline(MAX_LINE):
            if "\0" in line:
                raise UnicodeError
            if len(line) == MAX_LINE:
                raise ScorenormError(
                    f"{name_of(path)}: a line has over {MAX_LINE:,} characters. Check that it is "
                    "the right file, with one entry per line."
                )
            yield line
