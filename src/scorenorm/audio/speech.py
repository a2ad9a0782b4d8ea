"""Where audio holds speech. The benchmark, `embed` and bundles all hear through a `Detector`."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

from scorenorm.arrays import Mask, Matrix, Vector
from scorenorm.audio.decoding import Samples
from scorenorm.audio.speech_cues import CONTEXT_STEPS, FRAMES_PER_STEP, HOP, RATE, speech_cues

LONGEST_PAUSE = 2.0  # seconds; a longer stretch without speech is dropped
MARGIN = 0.1  # seconds kept beside speech, for its faint start and end
WEIGHTS = Path(__file__).with_suffix(".json")


class Span(NamedTuple):
    start: float  # seconds
    end: float


class Detector(ABC):
    """Keeps nothing between calls, so threads can share it."""

    def spans(
        self, audio: Samples | Iterable[Samples], rate: int, *, longest_pause: float = LONGEST_PAUSE
    ) -> list[Span]:
        """The stretches of speech in mono samples at `rate` Hz, with their pauses.

        `audio` is one array, or consecutive blocks of any sizes: the answer is the same, and only
        half a minute of them is held. A stretch without speech stays unless it is longer than
        `longest_pause` seconds, at either end too, so a plain utterance is one span from 0 to its
        length.

        >>> BuiltInDetector().spans(np.sin(np.arange(80000, dtype=np.float32)), 16000)
        []
        """
        length = 0

        def counted() -> Iterator[Samples]:
            nonlocal length
            for block in [audio] if isinstance(audio, np.ndarray) else audio:
                length += len(block)
                for first in range(0, len(block), 2**18):
                    yield np.ascontiguousarray(block[first : first + 2**18], np.float32)

        found = self._find(counted(), rate)
        return _with_pauses(found, length / rate, longest_pause)

    def heard(self, samples: Samples, rate: int) -> Samples:
        """The samples of all spans, joined. There are none if nobody speaks."""
        parts = [samples[round(a * rate) : round(b * rate)] for a, b in self.spans(samples, rate)]
        return np.concatenate([samples[:0], *parts])

    @abstractmethod
    def _find(self, blocks: Iterator[Samples], rate: int) -> list[Span]:
        """The speech without its pauses. It reads all blocks, and may end after them."""


class AllAudio(Detector):
    """Takes everything for speech."""

    def _find(self, blocks: Iterator[Samples], rate: int) -> list[Span]:
        length = sum(map(len, blocks))
        return [Span(0.0, length / rate)] if length else []


class BuiltInDetector(Detector):
    """A small network on `speech_cues`, whose log odds are smoothed into stretches."""

    STEP = HOP * FRAMES_PER_STEP  # samples
    STEPS_AT_ONCE = 300
    MOST_ODDS = 5.0  # neighbouring steps share their evidence, so none may count for much
    CHANGE_COST = 9.0  # a word in silence outweighs two of these, and an odd bar of music does not

    def _find(self, blocks: Iterator[Samples], rate: int) -> list[Span]:
        odds = (
            step for part in self._odds(resampled(blocks, rate, RATE)) for step in part.tolist()
        )
        return runs(_likeliest(odds, self.CHANGE_COST), self.STEP / RATE)

    def _odds(self, blocks: Iterator[Samples]) -> Iterator[Vector]:
        """Works on fixed parts of the audio, so that the blocks' sizes cannot change a digit."""
        held, done = np.empty(0, np.float32), 0  # `done` steps of it are only context
        for block in blocks:
            held = np.concatenate([held, block])
            while len(held) >= (done + self.STEPS_AT_ONCE + CONTEXT_STEPS) * self.STEP:
                stop = done + self.STEPS_AT_ONCE
                yield self._judged(
                    speech_cues(held[: (stop + CONTEXT_STEPS) * self.STEP])[done:stop]
                )
                held, done = held[(stop - CONTEXT_STEPS) * self.STEP :], CONTEXT_STEPS
        if len(held):
            yield self._judged(speech_cues(held)[done:])

    def _judged(self, cues: Matrix) -> Vector:
        first, first_bias, second, second_bias = _weights()
        odds = np.maximum(cues @ first + first_bias, 0) @ second + second_bias
        return np.clip(odds, -self.MOST_ODDS, self.MOST_ODDS)


def resampled(blocks: Iterator[Samples], rate: int, wanted: int) -> Iterator[Samples]:
    if rate == wanted:
        yield from blocks
        return
    stream = soxr.ResampleStream(rate, wanted, 1)
    yield from map(stream.resample_chunk, blocks)
    yield stream.resample_chunk(np.empty(0, np.float32), last=True)


def runs(speaking: Mask, step: float) -> list[Span]:
    """The runs of true values, each of which stands for `step` seconds."""
    edges = np.flatnonzero(np.diff(speaking, prepend=False, append=False)) * step
    return [Span(*pair) for pair in edges.reshape(-1, 2).tolist()]


@cache
def _weights() -> list[Matrix]:
    return [np.array(each) for each in json.loads(WEIGHTS.read_bytes())["layers"]]


def _likeliest(odds: Iterable[float], change_cost: float) -> Mask:
    """The steps whose log odds, minus the cost of each start and end, have the greatest sum.

    This is Viterbi's algorithm for two states. Audio may start or end in speech at half the cost.
    """
    lead = -change_cost / 2  # of the best path that is now in speech, over the best that is not
    settled = bytearray()  # a step is speech (1), is not (0), or is whatever the next one is (2)
    for step in odds:
        lead = min(max(lead, -change_cost), change_cost) + step
        settled.append(1 if lead > change_cost else 0 if lead < -change_cost else 2)
    following = int(lead > change_cost / 2)
    for index in reversed(range(len(settled))):
        following = settled[index] = following if settled[index] == 2 else settled[index]
    return np.frombuffer(settled, bool)


def _with_pauses(speech: list[Span], seconds: float, longest_pause: float) -> list[Span]:
    joined: list[Span] = []
    for start, end in speech:
        start, end = max(start - MARGIN, 0.0), min(end + MARGIN, seconds)
        if joined and start - joined[-1].end <= longest_pause:
            start = joined.pop().start
        joined.append(
            Span(
                start if start > longest_pause else 0.0,
                end if seconds - end > longest_pause else seconds,
            )
        )
    return joined
