"""The one exception and the one warning that are meant for users."""

import errno
import sys
import warnings
from collections.abc import Collection, Iterable
from contextvars import ContextVar
from difflib import get_close_matches
from itertools import islice
from typing import Self


class ScorenormError(ValueError):
    """Bad input. The message names the place, the cause and the way out."""


class NoSpeechError(ScorenormError):
    """The audio has sound, but the detector hears too little speech in it."""


class ScorenormWarning(UserWarning):
    """A result exists but needs care. In the workflow, the report repeats it."""


class WarningTally:
    """Within it, each kind of warning is given once, at the end and with its count.

    A kind is a line of the source. The kinds in `given` are left out, and new ones are added to
    it. Unlike `warnings.catch_warnings`, it concerns only its own thread.
    """

    def __init__(self, given: set[object] | None = None, *, silent: bool = False) -> None:
        self._given, self._silent = set() if given is None else given, silent
        self._kinds: dict[object, tuple[str, int]] = {}

    def __enter__(self) -> Self:
        self._token = _TALLY.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _TALLY.reset(self._token)
        for kind, (message, count) in () if self._silent else self._kinds.items():
            if outer := _TALLY.get():
                outer.add(kind, message, count)
            elif kind not in self._given:
                self._given.add(kind)
                times = f" ({count:,} warnings of this kind; this is the first.)" * (count > 1)
                warnings.warn(message + times, ScorenormWarning, stacklevel=3)

    def add(self, kind: object, message: str, count: int = 1) -> None:
        first, before = self._kinds.get(kind, (message, 0))
        self._kinds[kind] = first, before + count


_TALLY = ContextVar[WarningTally | None]("tally", default=None)


def warn(message: str) -> None:
    if tally := _TALLY.get():
        caller = sys._getframe(1)
        tally.add((caller.f_code.co_filename, caller.f_lineno), message)
    else:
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
    lowered = {name.lower(): name for name in known}
    if close := get_close_matches(word.lower(), lowered, n=1):
        ending_alike = [name for name in known if name.endswith(f"_{word.lower()}")]
        return f"Did you mean `{'` or `'.join(ending_alike or [lowered[close[0]]])}`?"
    return f"Choose from: {', '.join(known)}." if known else "None is defined."
