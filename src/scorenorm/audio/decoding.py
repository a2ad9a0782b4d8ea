"""An audio file as float32 samples, by libsndfile where it reads all of them and else by FFmpeg."""

import io
import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

import numpy as np
import soundfile

from scorenorm.audio import ffmpeg
from scorenorm.audio.blocks import Block, Samples, require_length
from scorenorm.audio.containers import AudioHeader, inspect_header, joined_parts
from scorenorm.errors import ScorenormError

# What libsndfile reports for a stream whose header holds no length.
UNKNOWN_FRAMES = 2**62
MAX_SAMPLES = 2**31
BLOCK_FRAMES = 2**20


class AudioInfo(NamedTuple):
    rate: int
    seconds: float
    channels: int


def decode(source: str | bytes, name: str) -> Iterator[Block]:
    """A file as consecutive blocks. A truncated one may be refused only after its last block."""
    decoded, first = 0, None
    with _opened(source, name) as parts:
        for block in (block for part in parts for block in _decode_part(*part, name)):
            samples, rate = block.samples, block.rate
            first = first or (rate, samples.shape[1])
            if (rate, samples.shape[1]) != first:
                raise ScorenormError(
                    f"its sample rate or number of channels changes at {decoded / first[0]:.3f} s. "
                    "Convert its parts to one format before joining them."
                )
            if not np.isfinite(samples).all():
                seconds = (decoded + np.isfinite(samples).all(axis=1).argmin()) / rate
                raise ScorenormError(
                    f"a sample at {seconds:.3f} s is NaN or infinite. Write the file again."
                )
            decoded += len(samples)
            yield block
    if not decoded:
        raise ScorenormError("holds no samples. Copy it again, or remove it from the corpus.")


def inspect(source: str | bytes, name: str) -> AudioInfo | None:
    """What the header says, or None if only decoding can tell the exact length."""
    with _opened(source, name) as parts:
        file, header = next(parts)
        if next(parts, None):
            return None
        if header.needs_ffmpeg and header.frames and header.rate:
            return AudioInfo(header.rate, header.frames / header.rate, header.channels)
        with _libsndfile(file, header) as sound:
            if sound is None:
                return None
            require_length(sound.frames, header.frames, sound.samplerate)
            if sound.format == "FLAC":
                sound.seek(sound.frames - 1)  # fails if the last block is cut off
            seconds = (header.frames or sound.frames) / sound.samplerate
            return AudioInfo(sound.samplerate, seconds, sound.channels)


@contextmanager
def _opened(source: str | bytes, name: str) -> Iterator[Iterator[tuple[BinaryIO, AudioHeader]]]:
    """The files that `source` consists of, each with its header. Most consist of one."""
    extension = os.path.splitext(source if isinstance(source, str) else name)[1][1:].lower()

    def parts(file: BinaryIO) -> Iterator[tuple[BinaryIO, AudioHeader]]:
        content: bytes | mmap.mmap = source if isinstance(source, bytes) else b""
        if isinstance(source, str) and file.seek(0, os.SEEK_END):
            content = mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ)
        for part in joined_parts(content):
            if part == slice(0, len(content)):
                yield file, inspect_header(content, extension)
            else:
                yield io.BytesIO(own := content[part]), inspect_header(own, extension)

    try:
        with io.BytesIO(source) if isinstance(source, bytes) else io.FileIO(source) as file:
            yield parts(file)
    except OSError as error:
        raise ScorenormError(f"cannot be read ({error.strerror}).") from None
    except soundfile.LibsndfileError as error:
        cause = error.error_string.removeprefix("Error : ").rstrip(".")
        raise ScorenormError(f"truncated or damaged ({cause}). Copy it again.") from None


def _decode_part(file: BinaryIO, header: AudioHeader, name: str) -> Iterator[Block]:
    decoded = 0
    with _libsndfile(file, header) as sound:
        if sound is None:
            blocks = ffmpeg.decode(file, header, name)
        elif sound.subtype == "OPUS":
            blocks = _opus_blocks(sound, file, header, name)
        else:
            blocks = _libsndfile_blocks(sound)
        for block in blocks:
            stop = max(header.frames - decoded, 0) if header.frames else None
            yield Block(block.samples[:stop], block.rate)
            decoded += len(block.samples)
    if decoded:
        require_length(decoded, header.frames, block.rate)


@contextmanager
def _libsndfile(file: BinaryIO, header: AudioHeader) -> Iterator[soundfile.SoundFile | None]:
    """The open file, or None if libsndfile cannot read it or does not know its exact length."""
    if header.needs_ffmpeg:
        yield None
        return
    file.seek(0)
    try:
        # Given a descriptor, soundfile cannot draw conclusions from the extension.
        sound = soundfile.SoundFile(file if isinstance(file, io.BytesIO) else os.dup(file.fileno()))
    except soundfile.LibsndfileError:
        yield None
        return
    with sound:
        yield sound if 0 < sound.frames < UNKNOWN_FRAMES else None


def _opus_blocks(
    sound: soundfile.SoundFile, file: BinaryIO, header: AudioHeader, name: str
) -> Iterator[Block]:
    """libsndfile omits unsent pauses. If it fills a short file's length, there were none."""
    if sound.frames <= BLOCK_FRAMES:
        if len(samples := sound.read(dtype="float32", always_2d=True)) == sound.frames:
            return iter([Block(samples, sound.samplerate)])
    elif not ffmpeg.has_unsent_pauses(file):
        return _libsndfile_blocks(sound)
    return ffmpeg.decode(file, header, name, rate=sound.samplerate)


def _libsndfile_blocks(sound: soundfile.SoundFile) -> Iterator[Block]:
    rate = sound.samplerate
    if sound.frames * sound.channels > MAX_SAMPLES:
        raise ScorenormError(
            f"its header promises {sound.frames / rate / 3600:,.0f} hours, which is over the "
            f"limit of {MAX_SAMPLES:,} samples. Split the file."
        )
    for first in range(0, sound.frames, BLOCK_FRAMES):
        count = min(BLOCK_FRAMES, sound.frames - first)
        samples: Samples = sound.read(count, dtype="float32", always_2d=True)
        if len(samples) < count:
            require_length(first + len(samples), sound.frames, rate)
        yield Block(samples, rate)
