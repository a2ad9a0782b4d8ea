"""The page of a search: a timeline for each recording, on which a click plays a turn."""

import math
from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from scorenorm.corpora.manifest import grouped
from scorenorm.report.templates import template
from scorenorm.voices.turns import Turn

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's
_TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)
_MOST_TICKS = 8


class Lane(NamedTuple):
    label: str
    named: bool
    turns: list[Turn]

    @property
    def seconds(self) -> float:
        return sum(turn.end - turn.start for turn in self.turns)


class Timeline:
    """Gives the page in parts, so that each recording can be written as soon as it is searched."""

    def __init__(self) -> None:
        self._colours: dict[str, str] = {}  # a person keeps theirs throughout

    def start(self, enrolled: int, false_alarm_rate: float) -> str:
        return str(_parts().start(enrolled, 100 * false_alarm_rate))

    def recording(
        self, name: str, seconds: float, turns: Sequence[Turn], sounds: Mapping[int, bytes] | str
    ) -> str:
        """`sounds` holds each channel as Ogg Opus, or else is the address of the file."""
        channels = []
        for number, own in grouped(turns, lambda turn: turn.channel).items():
            source = sounds if isinstance(sounds, str) else _embedded(sounds[number])
            by_label = grouped(own, lambda turn: (turn.label, turn.accepted))
            lanes = [Lane(*key, each) for key, each in by_label.items()]
            channels.append((number, source, sorted(lanes, key=lambda lane: not lane.named)))
        for person in (turn.speaker for turn in turns if turn.accepted):
            self._colours.setdefault(person, COLOURS[len(self._colours) % len(COLOURS)])
        step = next((s for s in _TICK_SECONDS if seconds / s <= _MOST_TICKS), _TICK_SECONDS[-1])
        ticks, linked = range(0, math.ceil(0.95 * seconds), step), isinstance(sounds, str)
        return str(_parts().recording(name, seconds, channels, ticks, self._colours, linked))

    def failure(self, name: str, reason: str) -> str:
        return str(_parts().failure(name, reason))


def clock(seconds: float) -> str:
    """
    >>> clock(59.9), clock(3725)
    ('0:59', '1:02:05')
    """
    minutes, rest = divmod(int(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def _embedded(sound: bytes) -> str:
    return f"data:audio/ogg;base64,{b64encode(sound).decode()}"


@cache
def _parts() -> Any:
    return template("timeline.html.j2", clock=clock).module
