"""The one exception and the one warning that are meant for users."""

import errno
import warnings
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import islice


class ScorenormError(ValueError):
    """Bad input. The message names the place, the cause and the way out."""


class ScorenormWarning(UserWarning):
    """A result exists but needs care. In the workflow, the report repeats it."""


def warn(message: str) -> None:
    warnings.warn(message, ScorenormWarning, stacklevel=3)


def in_words(error: Exception) -> str:
    """The message for a failure that is the input's or the machine's fault."""
    if isinstance(error, MemoryError):
        return "out of memory. Give the job more, or raise `shards`."
    if not isinstance(error, OSError):
        return str(error)
    place = f"{error.filename}: " if error.filename else ""
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    remedy = "Free some space" if full else "Check the path and its permissions"
    return f"{place}{error.strerror or error}. {remedy}, then run the same command again."


def a_few(names: Collection[object], *, shown: int = 3) -> str:
    """Quote the first names and count the rest."""
    listed = ", ".join(repr(str(name)) for name in islice(names, shown))
    return listed if len(names) <= shown else f"{listed} and {len(names) - shown:,} more"


def likely_meant(word: str, choices: Iterable[str]) -> str:
    """The sentence that follows a complaint about an unknown `word`."""
    known = sorted(choices)
    if close := get_close_matches(word.lower(), known, n=1):
        ending_alike = [name for name in known if name.endswith(f"_{word.lower()}")]
        return f"Did you mean `{'` or `'.join(ending_alike or close)}`?"
    return f"Choose from: {', '.join(known)}." if known else "None is defined."
