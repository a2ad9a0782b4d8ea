"""From windows to each voice's turns, and from those to the pieces that it is identified on."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Matrix
from scorenorm.audio.blocks import Span
from scorenorm.voices.channels import Channel
from scorenorm.voices.grouping import Grouping, Voices
from scorenorm.voices.listener import Listener, Map, Window

WINDOWS_PER_SECTION = 600
# In seconds.
LONGEST_PAUSE_IN_TURN = 2.0
UNSURE_EDGE = 0.25  # of a turn, which may still be the neighbour's
MOST_HEARD = 15.0  # of one voice; more costs time, and changes little


class Turn(NamedTuple):
    """All the turns of one voice have the same last five fields."""

    channel: int  # from 1
    start: float  # in seconds from the start of the source
    end: float
    voice: str  # the same throughout a recording's channel, and unrelated in another recording
    speaker: str  # the voice's best match, even if not accepted
    score: float
    llr: float
    accepted: bool

    @property
    def label(self) -> str:
        return self.speaker if self.accepted else self.voice


class Grouped(NamedTuple):
    """One entry for each voice, in the order of first appearance."""

    turns: list[list[Span]]
    means: Matrix  # of its windows' points


def voices_in(
    channel: Channel,
    windows: list[Window],
    listener: Listener,
    grouping: Grouping,
    run: Map = map,
    advance: Callable[[float], object] = lambda _: None,
) -> Grouped:
    """`advance` is told shares of the work."""
    voices, labels = Voices(grouping), []
    for section in np.array_split(np.arange(len(windows)), len(windows) // WINDOWS_PER_SECTION + 1):
        if own := [windows[place] for place in section]:
            labels += voices.add(grouping.points(listener.vectors(channel, own, run))).tolist()
            advance(len(own) / len(windows))
    turns = turns_of_windows(windows, labels)
    return Grouped(list(turns.values()), voices.means[list(turns)])


def turns_of_windows(windows: Sequence[Window], labels: Sequence[int]) -> dict[int, list[Span]]:
    turns: dict[int, list[Span]] = {}
    last = None
    for (_, (start, end)), label in zip(windows, labels, strict=True):
        own = turns.setdefault(label, [])
        goes_on = label == last and start - own[-1].end <= LONGEST_PAUSE_IN_TURN
        own.append(Span(own.pop().start if goes_on else start, end))
        last = label
    return turns


def surest(turns: Sequence[Span], piece_seconds: float) -> list[Span]:
    """The middles of the longest turns, as far as needed to identify the voice."""
    wanted, kept = max(MOST_HEARD, piece_seconds), []
    for start, end in sorted(turns, key=lambda turn: turn.start - turn.end):
        edge = UNSURE_EDGE * (end - start > 8 * UNSURE_EDGE)
        kept.append(Span(start + edge, min(end - edge, start + edge + wanted)))
        if (wanted := wanted - (kept[-1].end - kept[-1].start)) < UNSURE_EDGE:
            break
    return sorted(kept)


def pieces(length: int, piece: int) -> list[slice]:
    """Equal pieces spread over `length` samples, or one shorter piece.

    >>> [(each.start, each.stop) for each in pieces(14, 5)]
    [(0, 5), (4, 9), (9, 14)]
    """
    starts = np.linspace(0, max(length - piece, 0), max(round(length / piece), 1))
    return [slice(start, start + piece) for start in starts.astype(int).tolist()]
