"""How a system hears a channel: where speech is, and a vector for each short window of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.audio.blocks import Samples, Span
from scorenorm.voices.channels import Channel

if TYPE_CHECKING:  # slow to import, and a bundle of vectors needs none
    from scorenorm.audio.speech import Detector

# In seconds. A window is long enough to show a voice, and short enough to lie within one turn.
WINDOW, HOP = 1.5, 1.0
LONGEST_PAUSE = 1.0  # a longer one ends a stretch of speech
SHORTEST_STRETCH = 0.25
WINDOWS_AT_ONCE = 8

Map: TypeAlias = Callable[..., Iterable[Any]]  # `map`, or that of a pool of threads


class Window(NamedTuple):
    heard: Span
    own: Span  # the part of it that is nearer to its middle than to a neighbour's


@dataclass(frozen=True)
class Listener:
    rate: int
    detector: "Detector"
    embed: Callable[[Matrix], Matrix]  # from (windows, samples) to (windows, dimensions)

    def stretches(self, channel: Channel) -> list[Span]:
        spans = self.detector.spans(channel.blocks(), self.rate, longest_pause=LONGEST_PAUSE)
        return [span for span in spans if span.end - span.start >= SHORTEST_STRETCH]

    def vectors(self, channel: Channel, windows: list[Window], run: Map = map) -> Matrix:
        def batch(first: int) -> Matrix:
            own = windows[first : first + WINDOWS_AT_ONCE]
            return self.vectors_of([channel.read(*window.heard) for window in own])

        return np.concatenate(list(run(batch, range(0, len(windows), WINDOWS_AT_ONCE))))

    def vectors_of(self, windows: Iterable[Samples]) -> Matrix:
        """A window that is too short is repeated, so that all have one length."""
        return self.embed(np.array([np.resize(own, round(WINDOW * self.rate)) for own in windows]))


def windows_in(stretches: Iterable[Span], hop: float = HOP) -> list[Window]:
    """Spread evenly over each stretch, at least `hop` apart on average.

    >>> [tuple(window.own) for window in windows_in([Span(10.0, 13.5)])]
    [(10.0, 11.25), (11.25, 12.25), (12.25, 13.5)]
    """
    windows = []
    for start, end in stretches:
        length = min(WINDOW, end - start)
        starts: Vector = np.linspace(start, end - length, 1 + round((end - start - length) / hop))
        edges = [start, *((starts[1:] + starts[:-1] + length) / 2).tolist(), end]
        windows += [
            Window(Span(first, first + length), Span(*edges[place : place + 2]))
            for place, first in enumerate(starts.tolist())
        ]
    return windows
