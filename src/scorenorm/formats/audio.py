"""Audio files as float32 samples, whatever their extension says."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from scorenorm.errors import ScorenormError, warn
from scorenorm.formats.containers import Header, inspect_header, require_whole_data_chunk

Samples = NDArray[np.float32]

# What libsndfile reports for a stream whose header holds no length.
UNKNOWN_FRAMES = 2**62
MAX_SAMPLES = 2**31
BLOCK_FRAMES = 2**20
# Playlist formats are excluded: FFmpeg would open whatever those name.
DEMUXERS = "aac,aiff,amr,asf,avi,caf,flac,matroska,mov,mp3,nistsphere,ogg,shn,w64,wav,wv"
# Lossy codecs pad both ends, so their headers promise a little more than they deliver.
PADDING_SECONDS = 0.3
QUIETEST = 10 ** (-80 / 20)  # an RMS level under this is at most the dither of 16-bit silence


class AudioInfo(NamedTuple):
    rate: int
    seconds: float
    channels: int


def read_audio(
    path: str | Path,
    rate: int | None = None,
    *,
    channel: int = 0,
    start: float = 0.0,
    end: float | None = None,
) -> Samples:
    """Mono float32 samples, (samples,), with full scale 1, at `rate` Hz or the file's own rate.

    `channel` counts from 1; 0 mixes all channels down. `start` and `end` are in seconds. Reads WAV,
    FLAC, Ogg, MP3, m4a and NIST SPHERE with libsndfile or FFmpeg, and resamples with libsoxr.

    >>> soundfile.write("call.wav", np.zeros((16000, 2)), 8000)
    >>> read_audio("call.wav", rate=16000, channel=2, start=0.5).shape
    (24000,)
    """
    samples, native_rate = decode_audio(path)
    with _named(path):
        mono = excerpt(samples, native_rate, rate=rate, channel=channel, start=start, end=end)
    if channel == 0 and samples.shape[1] > 1:
        warn(
            f"{path}: {samples.shape[1]} channels were mixed down. If they hold different "
            "speakers, choose one with `channel`."
        )
    return mono


def decode_audio(path: str | Path) -> tuple[Samples, int]:
    """The whole file as (frames, channels), and its rate."""
    blocks, rates = zip(*decode_blocks(path, MAX_SAMPLES), strict=True)
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks), rates[-1]


def decode_blocks(path: str | Path, frames: int = BLOCK_FRAMES) -> Iterator[tuple[Samples, int]]:
    """The file as consecutive (frames, channels) blocks, each with the rate.

    FFmpeg chooses its own block size. A truncated file may be refused only after its last block.
    """
    with _named(path):
        header = inspect_header(path)
        decoded = rate = 0
        with _libsndfile(path, header) as sound:
            blocks = _ffmpeg_blocks(path, header) if sound is None else _blocks(sound, frames)
            for block, rate in blocks:
                if not np.isfinite(block).all():
                    seconds = (decoded + np.isfinite(block).all(axis=1).argmin()) / rate
                    raise ScorenormError(
                        f"a sample at {seconds:.3f} s is NaN or infinite. Write the file again."
                    )
                yield block[: max(header.frames - decoded, 0) if header.frames else None], rate
                decoded += len(block)
        _require_length(decoded, header.frames, rate)


def probe_audio(path: str | Path, *, decode: bool = False) -> AudioInfo:
    """Rate, length and channels, from the header if it is exact. `decode` reads every sample."""
    if not decode:
        with _named(path):
            header = inspect_header(path)
            if header.needs_ffmpeg and header.frames and header.rate:
                return AudioInfo(header.rate, header.frames / header.rate, header.channels)
            with _libsndfile(path, header) as sound:
                if sound is not None:
                    _require_length(sound.frames, header.frames, sound.samplerate)
                    if sound.format == "FLAC":
                        sound.seek(sound.frames - 1)  # fails if the last block is cut off
                    seconds = (header.frames or sound.frames) / sound.samplerate
                    return AudioInfo(sound.samplerate, seconds, sound.channels)
    shapes = [(*block.shape, rate) for block, rate in decode_blocks(path)]
    _, channels, rate = shapes[-1]
    return AudioInfo(rate, sum(shape[0] for shape in shapes) / rate, channels)


def excerpt(
    samples: Samples,
    native_rate: int,
    *,
    rate: int | None = None,
    channel: int = 0,
    start: float = 0.0,
    end: float | None = None,
) -> Samples:
    """Cut, pick a channel and resample what `decode_audio` gave. `end` may lie past the end.

    It mixes channels down without a warning: the caller knows the file's name, and warns.
    """
    frames, channels = samples.shape
    seconds = frames / native_rate
    end = math.inf if end is None else end
    if not 0 <= channel <= channels:
        raise ScorenormError(
            f"channel {channel} asked for, but the audio has {channels}. Channels count from 1."
        )
    if not 0 <= start < min(end, seconds):
        raise ScorenormError(
            f"there is no audio from {start:g} s to {end:g} s: it lasts {seconds:g} s."
        )
    if rate is not None and rate <= 0:
        raise ScorenormError(f"the sample rate must be positive, not {rate}.")
    cut = samples[round(start * native_rate) : round(min(end, seconds) * native_rate)]
    mono = cut.mean(axis=1) if channel == 0 and channels > 1 else cut[:, max(channel - 1, 0)]
    mono = np.ascontiguousarray(mono)
    return mono if rate in (None, native_rate) else soxr.resample(mono, native_rate, rate)


def is_silent(samples: Samples) -> bool:
    return not samples.std() > QUIETEST


@contextmanager
def _named(path: str | Path) -> Iterator[None]:
    try:
        yield
    except ScorenormError as error:
        raise ScorenormError(f"{path}: {error}") from None
    except OSError as error:
        raise ScorenormError(f"{path}: cannot be read ({error.strerror}).") from None
    except soundfile.LibsndfileError as error:
        cause = error.error_string.removeprefix("Error : ").rstrip(".")
        raise ScorenormError(f"{path}: truncated or damaged ({cause}). Copy it again.") from None


@contextmanager
def _libsndfile(path: str | Path, header: Header) -> Iterator[soundfile.SoundFile | None]:
    """The open file, or None if libsndfile cannot read it or does not know its exact length."""
    if header.needs_ffmpeg:
        yield None
        return
    # Given a descriptor, soundfile cannot draw conclusions from the extension.
    with open(path, "rb", buffering=0) as file:
        try:
            sound = soundfile.SoundFile(os.dup(file.fileno()))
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


def _ffmpeg_blocks(path: str | Path, header: Header) -> Iterator[tuple[Samples, int]]:
    import av

    # Before version 19, a tag that is not UTF-8 fails without this argument. Since, it is gone.
    lenient: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
    decoded = 0
    with open(path, "rb") as file:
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
