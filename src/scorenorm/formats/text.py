"""Opens users' text files, with errors that name the file."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO, cast

from scorenorm.errors import ScorenormError
from scorenorm.formats.unsupported import refuse_unsupported
from scorenorm.store.atomic import PARTIAL
from scorenorm.store.digests import file_digest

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
    folder.mkdir(parents=True, exist_ok=True)
    # A copy is named by its content, which may not fit in memory and is known only at the end.
    with open(path, "rb") as pipe, TemporaryDirectory(prefix=PARTIAL, dir=folder) as scratch:
        unnamed = Path(scratch, "copy")
        with unnamed.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        return str(unnamed.replace(folder / file_digest(unnamed)[:20]))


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
