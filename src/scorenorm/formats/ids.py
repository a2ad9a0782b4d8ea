"""Joins files by id."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import repeat
from pathlib import Path

import numpy as np

from scorenorm.arrays import Indices
from scorenorm.errors import ScorenormError, a_few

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
    spelling, unused = loose_spelling(missing[0]), set(available_ids).difference(wanted_ids)
    if similar := [name for name in unused if loose_spelling(name) == spelling]:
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


def loose_spelling(name: str) -> tuple[str, ...]:
    """An id without its case, punctuation, leading zeros and audio extension."""
    stem = _AUDIO_EXTENSION.sub("", unicodedata.normalize("NFC", name).lower())
    return tuple(part.lstrip("0") for part in re.split(r"[\W_]+", stem))
