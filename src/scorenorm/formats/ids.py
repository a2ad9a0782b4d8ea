"""Joins files by id."""

import re
from collections.abc import Sequence
from itertools import repeat
from pathlib import Path

import numpy as np

from scorenorm.arrays import Indices
from scorenorm.errors import ScorenormError, a_few
from scorenorm.formats.names import loose_spelling

_AUDIO_EXTENSION = re.compile(r"\.(wav|flac|sph|m4a|mp3|ogg|opus)$", re.IGNORECASE)


def positions(wanted_ids: Sequence[str], available_ids: Sequence[str]) -> Indices:
    """The index of each wanted id among the available ones, or -1 if it is missing."""
    index = dict(zip(available_ids, range(len(available_ids)), strict=True))
    return np.fromiter(map(index.get, wanted_ids, repeat(-1)), np.int32, len(wanted_ids))


def locate(
    wanted_ids: Sequence[str],
    available_ids: Sequence[str],
    *,
    what: str,
    path: str | Path,
    any_extension: bool = False,
) -> Indices:
    """As `positions`, but a missing id fails with "`path`: no `what` for 3 of 9 ids".

    With `any_extension`, "a.wav" also finds "a", as in a folder that holds a.npy.
    """
    found = positions(wanted_ids, available_ids)
    if any_extension and (found < 0).all():
        stems = [_AUDIO_EXTENSION.sub("", name) for name in wanted_ids]
        if len(set(stems)) == len(set(wanted_ids)):
            found = positions(stems, available_ids)
    if (found >= 0).all():
        return found
    missing = list(dict.fromkeys(wanted_ids[row] for row in np.flatnonzero(found < 0).tolist()))
    advice = "Add them, or remove the trials that use them."
    spelling, unused = _loosely(missing[0]), set(available_ids).difference(wanted_ids)
    if similar := [name for name in unused if _loosely(name) == spelling]:
        advice = f"It has {min(similar)!r} where {missing[0]!r} is wanted. Spell the ids alike."
    elif len(available_ids) and (found < 0).all():
        advice = (
            f"Its ids look like {available_ids[0]!r}, not like {missing[0]!r}. "
            "Check that it is the right file, and spell the ids alike."
        )
    raise ScorenormError(
        f"{path}: no {what} for {len(missing):,} of {len(set(wanted_ids)):,} ids: "
        f"{a_few(missing)}. {advice}"
    )


def _loosely(name: str) -> tuple[str, ...]:
    return loose_spelling(_AUDIO_EXTENSION.sub("", name))
