"""Audio files as float32 samples, whatever their extension says."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import soundfile
from numpy.typing import NDArray

from scorenorm.audio.containers import Header, inspect_header, require_whole_data_chunk
from scorenorm.errors import ScorenormError

Samples = NDArray[np.float32]

# What libsndfile reports for a stream whose header holds no length.
UNKNOWN_FRAMES = 2**62
MAX_SAMPLES = 2**31
BLOCK_FRAMES = 2**20
# Playlist formats are excluded: FFmpeg would open whatever those name.
DEMUXERS = "aac,aiff,amr,asf,avi,caf,flac,matroska,mov,mp3,nistsphere,ogg,shn,w64,wav,wv"
# Lossy codecs pad both ends, so their headers promise a little more than they deliver.
PADDING_SECONDS = 0.3


class AudioInfo(NamedTuple):
    rate: int
    seconds: float
    channels: int


@dataclass(frozen=True, eq=False)
class Block:
    samples: Samples  # (frames, channels)
    rate: int


def decode(source: str | bytes) -> Iterator[Block]:
    """A file as consecutive blocks. A truncated one may be refused only after its last block."""
    with _opened(source) as file:
        header = inspect_header(file)
        decoded = rate = 0
        with _libsndfile(file, header) as sound:
            blocks = _ffmpeg_blocks(file, header) if sound is None else _blocks(sound, BLOCK_FRAMES)
            for block, rate in blocks:
                if not np.isfinite(block).all():
                    seconds = (decoded + np.isfinite(block).all(axis=1).argmin()) / rate
                    raise ScorenormError(
                        f"a sample at {seconds:.3f} s is NaN or infinite. Write the file again."
                    )
                stop = max(header.frames - decoded, 0) if header.frames else None
                yield Block(block[:stop], rate)
                decoded += len(block)
        _require_length(decoded, header.frames, rate)


def inspect(source: str | bytes) -> AudioInfo | None:
    """What the header says, or None if only decoding can tell the exact length."""
    with _opened(source) as file:
        header = inspect_header(file)
        if header.needs_ffmpeg and header.frames and header.rate:
            return AudioInfo(header.rate, header.frames / header.rate, header.channels)
        with _libsndfile(file, header) as sound:
            if sound is None:
                return None
            _require_length(sound.frames, header.frames, sound.samplerate)
            if sound.format == "FLAC":
                sound.seek(sound.frames - 1)  # fails if the last block is cut off
            seconds = (header.frames or sound.frames) / sound.samplerate
            return AudioInfo(sound.samplerate, seconds, sound.channels)


@contextmanager
def _opened(source: str | bytes) -> Iterator[BinaryIO]:
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else io.FileIO(source) as file:
            yield file
    except OSError as error:
        raise ScorenormError(f"cannot be read ({error.strerror}).") from None
    except soundfile.LibsndfileError as error:
        cause = error.error_string.removeprefix("Error : ").rstrip(".")
        raise ScorenormError(f"truncated or damaged ({cause}). Copy it again.") from None


@contextmanager
def _libsndfile(file: BinaryIO, header: Header) -> Iterator[soundfile.SoundFile | None]:
    """The open file, or None if libsndfile cannot read it or does not know its exact length."""
    if header.needs_ffmpeg:
        yield None
        return
    # Given a descriptor, soundfile cannot draw conclusions from the extension.
    file.seek(0)
    try:
        sound = soundfile.SoundFile(file if isinstance(file, io.BytesIO) else os.dup(file.fileno()))
    except soundfile.LibsndfileError:
        yield None
        return
    with sound:
        require_whole_data_chunk(sound.extra_info)
        yield sound if 0 < sound.frames < UNKNOWN_FRAMES else None


def _blocks(sound: soundfile.SoundFile, frames: int) -> Iterator[tuple[Samples, int]]:
    rate = sound.samplerate
    if sound.frames * sound.channels > MAX_SAMPLES:
        raise ScorenormError(
            f"its header promises {sound.frames / rate / 3600:,.0f} hours, which is over the "
            f"limit of {MAX_SAMPLES:,} samples. Split the file."
        )
    for first in range(0, sound.frames, frames):
        count = min(frames, sound.frames - first)
        block = sound.read(count, dtype="float32", always_2d=True)
        if len(block) < count:
            _require_length(first + len(block), sound.frames, rate)
        yield block, rate


def _ffmpeg_blocks(file: BinaryIO, header: Header) -> Iterator[tuple[Samples, int]]:
    import av

    # Before version 19, a tag that is not UTF-8 fails without this argument. Since, it is gone.
    lenient: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
    decoded = 0
    file.seek(0)
    try:
        container = av.open(file, "r", options={"format_whitelist": DEMUXERS}, **lenient)
    except (av.FFmpegError, OSError):
        raise ScorenormError(
            "not audio, or truncated before its header ends. Copy it again, or convert it "
            "to WAV, FLAC, Ogg, Opus, MP3, m4a or SPHERE."
        ) from None
    with container:
        if not container.streams.audio:
            raise ScorenormError("holds no audio track. Copy it again, or remove it.")
        stream = container.streams.audio[0]
        to_float = av.AudioResampler(format="flt")
        rate = 0
        try:
            for frame in _frames(container, stream):
                rate = frame.rate
                for block in to_float.resample(frame):
                    interleaved = block.to_ndarray().astype(np.float32, copy=False)
                    decoded += block.samples
                    yield interleaved.reshape(block.samples, -1), rate
        except (av.FFmpegError, ValueError) as error:
            cause = getattr(error, "strerror", "its format changes midway")
            raise ScorenormError(f"truncated or damaged ({cause}). Copy it again.") from None
        promised = float((stream.duration or 0) * (stream.time_base or 0))
        if not promised and len(container.streams) == 1:
            promised = (container.duration or 0) / av.time_base
    if not decoded:
        raise ScorenormError("holds no samples. Copy it again, or remove it from the corpus.")
    frames = round(promised * rate) if header.timed else header.coded_frames
    if decoded < frames - PADDING_SECONDS * rate:
        _require_length(decoded, frames, rate)


def _frames(container: Any, stream: Any) -> Iterator[Any]:
    """Decoded frames. Bytes that are not audio are padding if they end an MP3, else damage."""
    from av import InvalidDataError

    damage = None
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except InvalidDataError as error:
            if container.format.name != "mp3":
                raise
            damage, frames = error, []
        if damage and frames:
            raise damage
        yield from frames


def _require_length(frames: int, promised: int, rate: int) -> None:
    if frames < promised:
        raise ScorenormError(
            f"truncated: it holds {frames / rate:.3f} s of the {promised / rate:.3f} s that its "
            "header promises. Copy it again."
        )
