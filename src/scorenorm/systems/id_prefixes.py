"""Speakers on both sides of an experiment whom no table names, but whom the ids betray."""

import os
import re
from collections.abc import Collection

from scorenorm.errors import a_few, warn

_FIRST_WORD = re.compile(r"^([^-_/\n]+)[-_]", re.MULTILINE)


def warn_of_shared_prefixes(
    role: str, outside: Collection[str], evaluated: Collection[str]
) -> None:
    """Both hold ids and speakers, and share none. `role` starts the sentence, as "A cohort".

    Only a warning, since a prefix may also be a language, a channel or a part of a corpus.
    """
    theirs, ours = _speaker_folders(outside), _speaker_folders(evaluated)
    shared = theirs & ours
    # Two first words are not compared, since in AN4 and others they name the prompt.
    shared.update((theirs | _first_words(outside)).intersection(evaluated))
    shared.update((ours | _first_words(evaluated)).intersection(outside))
    if shared:
        warn(
            f"{role} must hold other speakers, but its ids and the trials' share the prefixes "
            f"{a_few(sorted(shared))}. If those are speakers, the results are biased: remove them."
        )


def _speaker_folders(names: Collection[str]) -> set[str]:
    """The first folder in which the paths differ, as `id10001` in `wav/id10001/video/1.wav`."""
    paths = [name for name in names if "/" in name]
    start = os.path.commonprefix(paths).rfind("/") + 1  # noqa: RUF071 (ids are not paths)
    return {path[start:end] for path in paths if (end := path.find("/", start)) > 0}


def _first_words(names: Collection[str]) -> set[str]:
    """As `id10001` in Kaldi's `id10001-video-1`."""
    return set(_FIRST_WORD.findall("\n".join(names)))
