"""A recording's channels, decoded once and then read in any order, in flat memory."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

import numpy as np
import soxr

from scorenorm.arrays import Matrix, Vector
from scorenorm.audio.blocks import Block, Samples, Span
from scorenorm.audio.recording import QUIETEST, Recording

BYTES_IN_MEMORY = 2**23  # of a channel; a longer one goes to a temporary file
BLOCK_SECONDS = 30
COPY_CORRELATION = 0.98  # lossy coding leaves two copies of one signal above this
ONE_SOUND_CORRELATION = 0.7  # of their levels; for two talkers it is near zero, or below
LEVEL_SAMPLES = 1000
# A second of a channel is its own if it has this many times a copy's power, and is not faint.
OWN_POWER, FAINT_POWER = 10, 0.01
_SAMPLE_BYTES = 4


class Channel:
    """Mono samples. Times count from the first of them, which lies at `offset` in the source."""

    def __init__(self, file: IO[bytes], number: int, rate: int, offset: float) -> None:
        self.number, self.rate, self.offset = number, rate, offset
        self._file, self._length, self._reading = file, 0, threading.Lock()

    @property
    def seconds(self) -> float:
        return self._length / self.rate

    def append(self, samples: Samples) -> None:
        self._file.write(samples.tobytes())
        self._length += len(samples)

    def read(self, start: float, end: float) -> Samples:
        first, count = round(start * self.rate), round((end - start) * self.rate)
        with self._reading:
            self._file.seek(first * _SAMPLE_BYTES)
            return np.frombuffer(self._file.read(count * _SAMPLE_BYTES), np.float32)

    def joined(self, spans: Iterable[Span]) -> Samples:
        return np.concatenate([self.read(*span) for span in spans])

    def blocks(self) -> Iterator[Samples]:
        for first in range(0, self._length, BLOCK_SECONDS * self.rate):
            yield self.read(first / self.rate, first / self.rate + BLOCK_SECONDS)


class Decoded(NamedTuple):
    channels: list[Channel]
    source_rate: int
    seconds: float


@contextmanager
def channels_of(recording: Recording, rate: int) -> Iterator[Decoded]:
    """The channel that the recording names, or else all, at `rate` Hz.

    A channel that is silent, or a copy of an earlier one at any level, is left out.
    """
    with ExitStack() as files:
        channels: list[Channel] = []
        products: Matrix = np.zeros(())
        for block in recording.blocks():
            samples = block.samples
            if not channels:
                count = samples.shape[1]
                resampler = soxr.ResampleStream(block.rate, rate, count)
                for number in range(count):
                    file = files.enter_context(SpooledTemporaryFile(BYTES_IN_MEMORY))
                    own = recording.channel or number + 1
                    channels.append(Channel(file, own, rate, recording.start))
            products = products + _products(block)
            _append(channels, samples if block.rate == rate else resampler.resample_chunk(samples))
        if not channels:  # the span is shorter than a sample
            yield Decoded([], rate, 0.0)
            return
        if block.rate != rate:
            _append(channels, resampler.resample_chunk(samples[:0], last=True))
        yield Decoded(_distinct(channels, products), block.rate, channels[0].seconds)


def _append(channels: list[Channel], samples: Samples) -> None:
    for channel, column in zip(channels, samples.T, strict=True):
        channel.append(column)


def _products(block: Block) -> Matrix:
    centred = block.samples - block.samples.mean(axis=0)
    return (centred.T @ centred).astype(np.float64)


def _distinct(channels: list[Channel], products: Matrix) -> list[Channel]:
    """`products` sums those of each pair of channels over all frames.

    A few seconds hardly show in such sums, so each second's power is compared too.
    """
    energies, powers = np.diag(products), list(map(_powers, channels))

    def is_copy(own: int, other: int) -> bool:
        if products[own, other] ** 2 < COPY_CORRELATION**2 * energies[own] * energies[other]:
            return False
        copied = powers[other] * energies[own] / energies[other]
        return not (powers[own] > OWN_POWER * copied + FAINT_POWER * powers[own].mean()).any()

    kept: list[int] = []
    for own, power in enumerate(powers):
        if (power > QUIETEST**2).any() and not any(is_copy(own, other) for other in kept):
            kept.append(own)
    return [channels[index] for index in kept]


def _powers(channel: Channel) -> Vector:
    """Of about each second."""
    splits = (np.array_split(each, -(-len(each) // channel.rate)) for each in channel.blocks())
    return np.array([second.var() for seconds in splits for second in seconds], np.float64)


def one_sound(first: Channel, second: Channel) -> bool:
    """Whether they grow loud and quiet together, as two microphones in one room do."""
    levels = [np.concatenate(list(map(_levels, each.blocks()))) for each in (first, second)]
    one, other = (each - each.mean() for each in levels)
    return bool(one @ other >= ONE_SOUND_CORRELATION * np.linalg.norm(one) * np.linalg.norm(other))


def _levels(block: Samples) -> Vector:
    steps = np.arange(0, len(block), LEVEL_SAMPLES)
    return np.sqrt(np.add.reduceat(np.square(block), steps))
