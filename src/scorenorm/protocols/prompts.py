"""Pronounces each utterance, and leaves out those that cannot be aligned with their text."""

from collections.abc import Iterable
from itertools import groupby

from scorenorm.corpora.lexicon import (
    SILENCE,
    STATES_PER_PHONE,
    Lexicon,
    Pronunciation,
    UnknownWords,
)
from scorenorm.corpora.manifest import Utterance
from scorenorm.store.notes import Note

HOP_SECONDS, WINDOW_SECONDS = 0.010, 0.025
# An alignment's time and memory grow with the square of the length.
MAX_SECONDS, MAX_PHONES = 60, 1000


def pronounce_all(
    utterances: Iterable[Utterance], lexicon: Lexicon, notes: list[Note], *, labels: bool = False
) -> dict[str, Pronunciation]:
    """The phones of each usable utterance, by id. The others get a note.

    With `labels`, phone labels replace the text, and each run between silences counts as a word.
    """
    usable = {}
    for utterance in utterances:
        try:
            if labels and utterance.phones:
                runs = groupby((label.phone for label in utterance.phones), SILENCE.__eq__)
                words = [tuple(run) for silent, run in runs if not silent]
            else:
                words = lexicon.pronounce(utterance.text)
        except UnknownWords as error:
            reason: str | None = str(error)
        else:
            reason = why_unalignable(words, utterance.seconds)
        if reason:
            notes.append(Note("utterance", utterance.id, reason))
        else:
            usable[utterance.id] = words
    return usable


def why_unalignable(words: Pronunciation, seconds: float) -> str | None:
    phones = sum(map(len, words))
    needed = WINDOW_SECONDS + phones * STATES_PER_PHONE * HOP_SECONDS
    if not phones:
        return "it has no transcript"
    if seconds < needed:
        return (
            f"{seconds:.2f} s is too short for its text, whose {phones} phones need {needed:.2f} s"
        )
    if seconds > MAX_SECONDS or phones > MAX_PHONES:
        return f"it is longer than {MAX_SECONDS} s or {MAX_PHONES} phones; cut it into sentences"
    return None
