"""A clip is the audio behind one vector. The workflow, `embed` and bundles all embed it here."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import soxr

from scorenorm.arrays import Vector
from scorenorm.audio.blocks import Samples
from scorenorm.audio.recording import Recording, is_silent, read_together
from scorenorm.audio.speech import Detector
from scorenorm.corpora.manifest import grouped
from scorenorm.corpora.recordings import recording_of
from scorenorm.errors import NoSpeechError, ScorenormError, a_few, warn
from scorenorm.models.neural.extractors import Extractor
from scorenorm.models.neural.frontends import RATE
from scorenorm.protocols.segments import Piece
from scorenorm.protocols.speech import cut, seconds_of
from scorenorm.store.digests import digest_of

# A network's memory grows with its input, so longer audio is embedded in equal windows.
MAX_WINDOW_SECONDS = 60
# A network pools over frames, and fails on too few. Shorter audio is repeated to this length.
MIN_SECONDS = 0.25
SPEECHLESS = f"only silence, noise, tones or music, or under {MIN_SECONDS} s of speech"


class Clip(NamedTuple):
    name: str  # for messages
    parts: tuple[Recording, ...]  # played one after another
    rate: int  # the audio passes through this rate on its way to the network's
    source_rate: int  # the lowest of the parts'
    key: str = ""  # in a corpus, equal for two clips exactly when they have the same samples

    @classmethod
    def of(cls, name: str, pieces: Sequence[Piece], rate: int = RATE) -> "Clip":
        """`rate` is the experiment's. It limits the bandwidth, and noise is added at it."""
        rates = [piece.utterance.rate for piece in pieces]
        if not any(piece.utterance.degradation for piece in pieces):
            rate = min(rate, RATE, max(rates))
        parts = tuple(recording_of(row).part(start, end) for row, start, end in pieces)
        spans = [f"{row.sound} {start:.6f} {end:.6f}" for row, start, end in pieces]
        return cls(name, parts, rate, min(rates), digest_of([spans, rate]))

    @classmethod
    def of_recording(
        cls, recording: Recording, rate: int = RATE, *, decode_all: bool = False
    ) -> "Clip":
        """With `decode_all`, damage anywhere in the file shows now."""
        info = recording.info(decode_all=decode_all)
        recording.warn_if_mixed(info.channels)
        span = recording.part(recording.start, min(recording.end, info.seconds))
        return cls(recording.name, (span,), min(rate, RATE, info.rate), info.rate)

    @property
    def seconds(self) -> float:
        return seconds_of(self.parts)


class Embedding(NamedTuple):
    vector: Vector
    heard: float  # the share of the clip that the vector is made from

    @property
    def speechless(self) -> bool:
        """Then the vector only holds the clip's place in a table. It must not be scored."""
        return not self.heard


def embed_recording(
    recording: Recording, extract: Extractor, detector: Detector, rate: int
) -> tuple[Vector, float]:
    """The vector and the seconds of speech, for a bundle whose speech was sampled at `rate`."""
    clip = Clip.of_recording(recording, rate)
    recording.warn_if_narrower(clip.source_rate, rate)
    [(_, embedding)] = embed_clips([clip], extract, detector)
    if embedding.speechless:
        raise NoSpeechError(f"{recording}: it holds {SPEECHLESS}. Check the recording.")
    return embedding.vector, clip.seconds * embedding.heard


def embed_clips(
    clips: Sequence[Clip],
    extract: Extractor,
    detector: Detector,
    advance: Callable[[float], object] = lambda _: None,
) -> Iterator[tuple[Clip, Embedding]]:
    """Each clip's vector, in any order. `advance` is told the seconds of every finished window."""
    windows = [list(_windows(clip)) for clip in clips]
    done: dict[int, list[Embedding]] = defaultdict(list)
    for owner, samples in _read_windows(clips, windows):
        try:
            done[owner].append(_embedded(samples, extract, detector))
        except ScorenormError as error:
            raise ScorenormError(f"{clips[owner].name}: {error}") from error
        advance(clips[owner].seconds / len(windows[owner]))
        if len(done[owner]) == len(windows[owner]):
            yield clips[owner], _mean(done.pop(owner))


def warn_of_narrow_band(clips: Iterable[Clip]) -> None:
    rates = {clip.name: min(clip.rate, clip.source_rate) for clip in clips}
    if narrow := [name for name, rate in rates.items() if rate < RATE]:
        warn(
            f"Audio at {min(rates.values())} Hz was upsampled to the {RATE} Hz that the extractor "
            f"takes: {a_few(narrow)}. A model trained on wideband speech is less accurate on it."
        )


def _embedded(samples: Samples, extract: Extractor, detector: Detector) -> Embedding:
    speech, fewest = detector.heard(samples, RATE), round(MIN_SECONDS * RATE)
    if len(speech) < fewest or is_silent(speech):
        return Embedding(extract(np.resize(samples, max(len(samples), fewest))), 0.0)
    return Embedding(extract(speech), len(speech) / len(samples))


def _windows(clip: Clip) -> Iterable[Sequence[Recording]]:
    count = math.ceil(round(clip.seconds / MAX_WINDOW_SECONDS, 6))
    return cut(clip.parts, clip.seconds / count) if count > 1 else [clip.parts]


def _read_windows(
    clips: Sequence[Clip], windows: list[list[Sequence[Recording]]]
) -> Iterator[tuple[int, Samples]]:
    """Each window's clip and samples, as soon as the last of its files has been decoded."""
    uses = [
        (piece, owner, number, place)
        for owner, own in enumerate(windows)
        for number, window in enumerate(own)
        for place, piece in enumerate(window)
    ]
    parts: dict[tuple[int, int], dict[int, Samples]] = defaultdict(dict)
    for in_file in grouped(uses, lambda use: use[0].source).values():
        wanted = [(piece, clips[owner].rate) for piece, owner, *_ in in_file]
        for index, excerpt in read_together(wanted):
            _, owner, number, place = in_file[index]
            parts[owner, number][place] = excerpt.samples
            if len(read := parts[owner, number]) == len(windows[owner][number]):
                del parts[owner, number]
                joined, rate = np.concatenate([read[n] for n in sorted(read)]), clips[owner].rate
                yield owner, joined if rate == RATE else soxr.resample(joined, rate, RATE)


def _mean(windows: list[Embedding]) -> Embedding:
    """Each window weighs as much as it has speech."""
    shares = np.array([window.heard for window in windows])
    vectors = np.array([window.vector for window in windows], np.float64)
    vector = np.average(vectors, axis=0, weights=shares if shares.any() else None)
    return Embedding(vector.astype(np.float32), float(shares.mean()))
