"""Where audio holds speech. The benchmark, `embed` and bundles all hear through a `Detector`."""

import json
from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
import soxr

from scorenorm.arrays import Mask, Matrix, Vector
from scorenorm.audio.blocks import Samples, Span
from scorenorm.audio.speech_cues import CONTEXT_STEPS, FRAMES_PER_STEP, HOP, RATE, speech_cues

LONGEST_PAUSE = 3.0  # seconds; people who read aloud pause for up to this long
LOUD = 1 / 3  # of the speech's power: a sound above this is more than the background
LEVELS_PER_SECOND = 10
MARGIN = 0.1  # seconds kept beside speech, for its faint start and end
WEIGHTS = Path(__file__).with_suffix(".json")


class Detector(ABC):
    """Keeps nothing between calls, so threads can share it."""

    def spans(
        self, audio: Samples | Iterable[Samples], rate: int, *, longest_pause: float = LONGEST_PAUSE
    ) -> list[Span]:
        """The stretches of speech in mono samples at `rate` Hz, with their pauses.

        `audio` is one array, or consecutive blocks of any sizes: the answer is the same, and only
        half a minute of them is held. A stretch without speech stays unless it is longer than
        `longest_pause` seconds, or half that if it is about as loud as the speech. That holds at
        either end too, so a plain utterance is one span from 0 to its length.

        >>> BuiltInDetector().spans(np.sin(np.arange(80000, dtype=np.float32)), 16000)
        []
        """
        length, step, powers = 0, rate // LEVELS_PER_SECOND, array("d")

        def measured() -> Iterator[Samples]:
            nonlocal length
            for block in in_blocks([audio] if isinstance(audio, np.ndarray) else audio, 100 * step):
                length += len(block)
                powers.extend(block[: len(block) // step * step].reshape(-1, step).var(axis=1))
                yield block

        def power(start: float, end: float) -> float:
            part = powers[round(start * rate / step) : round(end * rate / step)]
            return sum(part) / max(len(part), 1)

        found = self._find(measured(), rate)
        return _with_pauses(found, length / rate, longest_pause, power)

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
        """Each step's log odds of speech, from parts of the audio that overlap by the context."""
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


DETECTORS: dict[str, Detector] = {"auto": BuiltInDetector(), "all": AllAudio()}


def in_blocks(blocks: Iterable[Samples], size: int) -> Iterator[Samples]:
    """The same samples as float32, `size` at a time. The last block may be shorter."""
    held = np.empty(0, np.float32)
    for block in blocks:
        for first in range(0, len(block), size):
            held = np.concatenate([held, block[first : first + size]], dtype=np.float32)
            if len(held) >= size:
                yield held[:size]
                held = held[size:]
    if len(held):
        yield held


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


def _with_pauses(
    speech: list[Span], seconds: float, longest: float, power: Callable[[float, float], float]
) -> list[Span]:
    """`power` gives the audio's mean power between two times."""

    def is_pause(start: float, end: float, beside: Span) -> bool:
        if not longest / 2 < end - start <= longest:
            return end - start <= longest
        return power(start, end) <= LOUD * power(*beside)

    joined: list[Span] = []
    for span in speech:
        start, end = max(span.start - MARGIN, 0.0), min(span.end + MARGIN, seconds)
        if is_pause(joined[-1].end if joined else 0.0, start, span):
            start = joined.pop().start if joined else 0.0
        joined.append(Span(start, end))
    if joined and is_pause(joined[-1].end, seconds, speech[-1]):
        joined[-1] = Span(joined[-1].start, seconds)
    return joined
