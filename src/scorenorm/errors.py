"""The one exception and the one warning that are meant for users."""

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


def a_few(names: Collection[object], *, shown: int = 3) -> str:
    """Quote the first names and count the rest."""
    listed = ", ".join(repr(str(name)) for name in islice(names, shown))
    return listed if len(names) <= shown else f"{listed} and {len(names) - shown:,} more"


def likely_meant(word: str, choices: Iterable[str]) -> str:
    """The sentence that follows a complaint about an unknown `word`."""
    known = sorted(choices)
    if close := get_close_matches(word.lower(), known, n=1):
        return f"Did you mean `{close[0]}`?"
    return f"Choose from: {', '.join(known)}." if known else "None is defined."
