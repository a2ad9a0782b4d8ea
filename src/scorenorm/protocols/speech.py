"""Grouping, measuring and cutting pieces of speech."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Protocol, Self, TypeVar

from scorenorm.audio.conditions import kept_seconds
from scorenorm.corpora.manifest import Item, Utterance, grouped
from scorenorm.corpora.overlap import same_channel
from scorenorm.protocols.segments import Piece, Segment
from scorenorm.seeds import shuffled
from scorenorm.store.notes import Note

# In seconds. Sums of times have rounding errors, and protocol.csv holds six decimals.
TOLERANCE = 1e-3


class _Timed(Protocol):
    """A piece or a recording."""

    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...
    def part(self, start: float, end: float) -> Self: ...


Cuttable = TypeVar("Cuttable", bound=_Timed)


def whole(utterances: Iterable[Utterance]) -> list[Piece]:
    return [Piece(row, row.start, row.end) for row in utterances]


def seconds_of(pieces: Iterable[_Timed]) -> float:
    return sum(piece.end - piece.start for piece in pieces)


def by_speaker(pieces: Iterable[Piece]) -> dict[str, list[Piece]]:
    return dict(sorted(grouped(pieces, lambda piece: piece.utterance.speaker).items()))


def sessions_of(pieces: Iterable[Piece]) -> list[list[Piece]]:
    """One speaker's pieces by session, the longest session first."""
    sessions = grouped(pieces, lambda piece: piece.utterance.session)
    return sorted((sessions[name] for name in sorted(sessions)), key=seconds_of, reverse=True)


def cut(pieces: Iterable[Cuttable], seconds: float) -> Iterator[list[Cuttable]]:
    """Consecutive stretches of `seconds`, which may join pieces. The remainder is dropped."""
    stretch: list[Cuttable] = []
    missing = seconds
    for piece in pieces:
        start, end = piece.start, piece.end
        while end - start > TOLERANCE:
            stop = end if end - start < missing + TOLERANCE else round(start + missing, 6)
            stretch.append(piece.part(start, stop))
            missing -= stop - start
            start = stop
            if missing <= TOLERANCE:
                yield stretch
                stretch, missing = [], seconds


def first_seconds(pieces: Sequence[Piece], seconds: float | None) -> list[Piece]:
    """The first `seconds`, or everything if that is less."""
    return list(pieces) if seconds is None else next(cut(pieces, seconds), list(pieces))


def as_tested(test: Segment) -> Segment:
    """Shortened, if the corpus's `degrade` has given it a condition such as `first_2s`."""
    seconds = kept_seconds(test.pieces[0].utterance.recipe)
    return Segment(test.id, tuple(first_seconds(test.pieces, seconds)))


def in_turn(queues: Iterable[Iterable[Item]]) -> Iterator[Item]:
    """Round robin: one item from each queue in turn."""
    return (item for item in chain.from_iterable(zip_longest(*queues)) if item is not None)


def balanced_order(speech: Mapping[str, Sequence[Piece]], *seed: object) -> list[str]:
    """A seeded order of speakers, in which every prefix is as gender-balanced as possible."""
    by_gender = grouped(shuffled(speech, *seed), lambda name: speech[name][0].utterance.gender)
    return list(in_turn(by_gender.values()))


def overlapping(pieces: Iterable[Piece], others: Iterable[Piece]) -> dict[Piece, Piece]:
    """Those of `pieces` that share audio with one of `others`, each with that other."""
    in_file = grouped(others, lambda piece: piece.utterance.digest)
    return {
        piece: other
        for piece in pieces
        for other in in_file.get(piece.utterance.digest, ())
        if min(piece.end, other.end) - max(piece.start, other.start) > TOLERANCE
        and same_channel(piece.utterance, other.utterance)
    }


def without_copies(utterances: Sequence[Utterance]) -> tuple[list[Utterance], list[Note]]:
    """Keep the first of rows with the same audio; none of them if they disagree on the speaker."""
    copies = grouped(utterances, lambda row: row._replace(degradation="").sound)
    kept, notes = [], []
    for first, *others in copies.values():
        if all(other.speaker == first.speaker for other in others):
            kept.append(first)
        else:
            notes.append(Note("utterance", first.id, "the same audio is given to another speaker"))
        notes += [Note("utterance", row.id, f"the same audio as {first.id!r}") for row in others]
    return kept, notes
