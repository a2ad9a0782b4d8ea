"""One channel and span of a file, of its bytes, or of samples. All audio is read through it."""

import math
import os
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import lru_cache
from numbers import Integral, Real
from typing import NamedTuple, Self, TypeAlias

import numpy as np
import soxr
from numpy.typing import ArrayLike

from scorenorm.audio.blocks import Block, Samples
from scorenorm.audio.conditions import Sound
from scorenorm.audio.decoding import AudioInfo, decode, inspect
from scorenorm.audio.degradations import Degradation, degrade
from scorenorm.errors import ScorenormError, warn
from scorenorm.store.digests import file_digest

QUIETEST = 10 ** (-80 / 20)  # an RMS level under this is at most the dither of 16-bit silence
LOWEST_RATE = 1000  # anything lower was given in kHz


class Recording:
    """Audio, given as a file's path, a file's bytes, or samples with their `rate` in Hz.

    `channel` counts from 1, through all audio tracks; 0 mixes them down, with a warning.
    `start` and `end` are in seconds, and `end` may lie past the end of the audio. Samples are
    (frames,) or (frames, channels): floats with full scale 1, or 16- or 32-bit integers. `name`
    stands for the audio in messages. A file is not read until its samples are needed.

    >>> Recording(np.zeros((16000, 2)), rate=8000, channel=2, start=0.5).samples(16000).shape
    (24000,)
    """

    def __init__(
        self,
        source: str | os.PathLike[str] | bytes | ArrayLike,
        *,
        rate: int | None = None,
        channel: int = 0,
        start: float = 0.0,
        end: float | None = None,
        name: str | None = None,
    ) -> None:
        is_path = isinstance(source, str | os.PathLike)
        self.name = name or (str(source) if is_path else "the recording")
        self.channel, self.start, self.end = channel, start, math.inf if end is None else end
        self.degradation: Degradation | None = None
        with self._named():
            _require_selection(self.channel, self.start, self.end)
            self.source = _checked_source(source, rate)

    @classmethod
    def of(cls, audio: object) -> "Recording":
        """A recording as it is, or the whole of a path or of bytes."""
        if isinstance(audio, Audio):
            return audio if isinstance(audio, Recording) else cls(audio)
        raise ScorenormError(
            "this takes audio, not a vector. Give the path of a file, or samples as "
            "`Recording(samples, rate=...)`."
        )

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<Recording {self.name!r}, channel {self.channel}, {self.start} to {self.end} s>"

    def part(self, start: float, end: float) -> Self:
        """Another span of the same channel, in seconds from the start of the source."""
        part = copy(self)
        part.start, part.end = start, end
        return part

    def degraded(
        self, recipe: str, *, seed: int, sounds: tuple[tuple[Sound, ...], ...] = ()
    ) -> Self:
        """The same span in a simulated condition. Its parts are cut after it has been degraded."""
        degraded = copy(self)
        degraded.degradation = Degradation(recipe, seed, self.start, self.end, sounds)
        return degraded

    def info(self, *, decode_all: bool = False) -> AudioInfo:
        """The whole source's rate, length and channels. `decode_all` finds damage anywhere."""
        with self._named():
            info = None
            if not (decode_all or isinstance(self.source, Block)):
                info = inspect(self.source, self.name)
            if info is None:
                shapes = [(*block.samples.shape, block.rate) for block in self._blocks()]
                _, channels, rate = shapes[-1]
                info = AudioInfo(rate, sum(shape[0] for shape in shapes) / rate, channels)
            self._require_within(info.seconds, info.channels)
        return info

    def samples(self, rate: int | None = None) -> Samples:
        """Mono float32 samples, (samples,), with full scale 1, at `rate` Hz or the source's."""
        return self._read(rate).samples

    def blocks(self) -> Iterator[Block]:
        """Its span in consecutive parts, with its one channel or else all. It is not degraded."""
        done, columns = 0, slice(self.channel - 1, self.channel) if self.channel else slice(None)
        with self._named():
            for block in self._blocks():
                self._require_within(math.inf, block.samples.shape[1])
                first, stop = (round(min(t * block.rate, 2**62)) for t in (self.start, self.end))
                part = block.samples[max(first - done, 0) : max(stop - done, 0), columns]
                done += len(block.samples)
                if len(part):
                    yield Block(part, block.rate)
            self._require_within(done / block.rate, self.channel)

    def samples_to_score(self, rate: int) -> Samples:
        """As `samples`, for a bundle. Silence is refused, since it would still get a score."""
        samples, source_rate, _ = self._read(rate)
        self.warn_if_narrower(source_rate, rate)
        if is_silent(samples):
            raise ScorenormError(f"{self}: it holds only silence. Check the recording.")
        return samples

    def warn_if_mixed(self, channels: int) -> None:
        if channels > 1 and not self.channel:
            warn(
                f"{self}: its {channels} channels or tracks were mixed down. If they hold "
                "different speakers, choose one with `channel`."
            )

    def warn_if_narrower(self, source_rate: int, bundle_rate: int) -> None:
        if source_rate < bundle_rate:
            warn(
                f"{self}: it is sampled at {source_rate} Hz, and the bundle's speech at "
                f"{bundle_rate} Hz. The threshold holds for it only if the bundle was stressed or "
                "retuned with such calls, which `scorenorm show` lists."
            )

    def _read(self, rate: int | None) -> "Excerpt":
        [(_, excerpt)] = read_together([(self, None if rate is None else _checked_rate(rate))])
        self.warn_if_mixed(excerpt.source_channels)
        return excerpt

    def _blocks(self) -> Iterator[Block]:
        source = self.source
        return iter([source]) if isinstance(source, Block) else decode(source, self.name)

    def _require_within(self, seconds: float, channels: int) -> None:
        if self.channel > channels:
            raise ScorenormError(
                f"channel {self.channel} asked for, but the audio has {channels}. Channels count "
                "from 1."
            )
        if self.start >= seconds:
            raise ScorenormError(
                f"there is no audio from {self.start:g} s on: it lasts {seconds:g} s. Times are "
                "in seconds."
            )

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except ScorenormError as error:
            raise ScorenormError(f"{self}: {error}") from None


# What `Recording.of` takes. It also works with `isinstance`.
Audio: TypeAlias = Recording | str | os.PathLike | bytes | bytearray | memoryview  # type: ignore[type-arg]


class Excerpt(NamedTuple):
    samples: Samples  # mono, at the rate asked for
    source_rate: int
    source_channels: int


def read_audio(
    path: str | os.PathLike[str],
    rate: int | None = None,
    *,
    channel: int = 0,
    start: float = 0.0,
    end: float | None = None,
) -> Samples:
    """Mono float32 samples, (samples,), with full scale 1, at `rate` Hz or the file's own rate.

    `channel` counts from 1; 0 mixes all channels down. `start` and `end` are in seconds. Reads WAV,
    FLAC, Ogg, MP3, m4a and NIST SPHERE with libsndfile or FFmpeg, and resamples with libsoxr.

    >>> import soundfile
    >>> soundfile.write("call.wav", np.zeros((16000, 2)), 8000)
    >>> read_audio("call.wav", rate=16000, channel=2, start=0.5).shape
    (24000,)
    """
    return Recording(path, channel=channel, start=start, end=end).samples(rate)


def read_together(wanted: Sequence[tuple[Recording, int | None]]) -> Iterator[tuple[int, Excerpt]]:
    """The index and samples of each recording at its rate, earlier spans first.

    The recordings share one source, which is decoded once. Only the current span is in memory.
    """
    users = defaultdict(list)
    for index, (recording, rate) in enumerate(wanted):
        # A degraded span is read whole, since its noise level depends on all of it.
        whole = recording.degradation or recording
        users[whole.start, whole.end, recording.channel, recording.degradation, rate].append(index)
    spans = sorted(users, key=lambda span: span[:2])
    with wanted[0][0]._named():
        decoded = _cut(wanted[0][0]._blocks(), [span[:2] for span in spans])
        for span, (block, seconds_so_far) in zip(spans, decoded, strict=True):
            start, end, channel, degradation, rate = span
            channels, rate = block.samples.shape[1], rate or block.rate
            wanted[users[span][0]][0]._require_within(seconds_so_far, channels)
            samples = _mono(block, channel, rate)
            if degradation:
                recipe, seed, *_, drawn = degradation
                sounds = [[_sound(each, rate) for each in step] for step in drawn]
                samples = degrade(samples, rate, recipe, seed=seed, sounds=sounds)
            for index in users[span]:
                recording, own = wanted[index][0], samples
                if (recording.start, recording.end) != (start, end):
                    first, stop = (
                        (time - start) * rate for time in (recording.start, recording.end)
                    )
                    own = samples[round(first) : round(stop)].copy()
                yield index, Excerpt(own, block.rate, channels)


@lru_cache(32)
def _sound(sound: Sound, rate: int) -> Samples:
    recording = Recording(sound.path, channel=sound.channel, start=sound.start, end=sound.end)
    [(_, excerpt)] = read_together([(recording, rate)])
    if file_digest(sound.path) != sound.digest:
        raise ScorenormError(f"{sound.path} changed during the run. Run the same command again.")
    return excerpt.samples


def is_silent(samples: Samples) -> bool:
    return not samples.std() > QUIETEST


def _cut(
    blocks: Iterator[Block], spans: Sequence[tuple[float, float]]
) -> Iterator[tuple[Block, float]]:
    """Each span, and the seconds decoded so far. `spans` are sorted by their starts."""
    block = next(blocks)
    held = deque([(0, block.samples)])  # each block with its first frame
    decoded, rate = len(block.samples), block.rate
    for start, end in spans:
        first, stop = (round(min(time * rate, 2**62)) for time in (start, end))
        while True:
            while len(held) > 1 and held[1][0] <= first:
                held.popleft()
            if decoded > stop or (following := next(blocks, None)) is None:
                break
            held.append((decoded, following.samples))
            decoded += len(following.samples)
        span = np.concatenate([part[max(first - at, 0) : max(stop - at, 0)] for at, part in held])
        if not len(span):  # it is shorter than a sample
            span = np.zeros((1, span.shape[1]), np.float32)
        yield Block(span, rate), decoded / rate
    deque(blocks, maxlen=0)  # a truncated file shows only at its end


def _mono(block: Block, channel: int, rate: int) -> Samples:
    mixed = channel == 0 and block.samples.shape[1] > 1
    mono = block.samples.mean(axis=1) if mixed else block.samples[:, max(channel - 1, 0)]
    mono = np.ascontiguousarray(mono)
    return mono if rate == block.rate else soxr.resample(mono, block.rate, rate)


def _require_selection(channel: object, start: float, end: float) -> None:
    if not (isinstance(channel, Integral) and int(channel) >= 0):
        raise ScorenormError(
            f"{channel!r} is not a channel. Channels count from 1, and 0 mixes them all down."
        )
    if not (isinstance(start, Real) and isinstance(end, Real) and 0 <= start < end):
        raise ScorenormError(
            f"there is no audio from {start!r} to {end!r}. Give `start` and `end` as numbers of "
            "seconds, with 0 <= start < end."
        )


def _checked_rate(rate: object) -> int:
    if not (isinstance(rate, Real) and LOWEST_RATE <= float(rate) < math.inf and not rate % 1):
        raise ScorenormError(f"give the sample rate in Hz, as in `rate=16000`, not as {rate!r}.")
    return int(float(rate))


def _checked_source(source: object, rate: int | None) -> str | bytes | Block:
    if not isinstance(source, str | os.PathLike | bytes | bytearray | memoryview):
        return Block(_checked_samples(source), _checked_rate(rate))
    if rate is not None:
        raise ScorenormError(
            "`rate` is for an array of samples, and a file states its own. For bytes of bare PCM, "
            'give `numpy.frombuffer(data, "<i2")`.'
        )
    return os.fspath(source) if isinstance(source, str | os.PathLike) else bytes(source)


def _checked_samples(source: object) -> Samples:
    """A float32 copy, as (frames, channels)."""
    array = np.asarray(source)
    full_scale = {"i2": 2**15, "i4": 2**31}.get(array.dtype.str[1:], 1)
    if array.dtype.kind != "f" and full_scale == 1:
        raise ScorenormError(
            "give a path, a file's bytes, or samples that are floats or 16- or 32-bit integers, "
            f"not {array.dtype if array.ndim else type(source).__name__}."
        )
    if array.ndim not in (1, 2) or not array.size or array.shape[-1] > len(array):
        raise ScorenormError(
            f"its samples have the shape {array.shape}, and must be (frames,) or (frames, "
            "channels). If the channels come first, give `samples.T`."
        )
    samples = array.reshape(len(array), -1).astype(np.float32) / np.float32(full_scale)
    if not np.isfinite(samples).all():
        raise ScorenormError("some of its samples are NaN or infinite. Check where they came from.")
    return samples
