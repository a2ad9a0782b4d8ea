"""Decoding by FFmpeg: every audio track, with silence where a call's pauses were not sent."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from typing import Any, BinaryIO

import numpy as np

from scorenorm.audio.blocks import Block, require_length
from scorenorm.audio.containers import AudioHeader
from scorenorm.errors import ScorenormError, warn

# Playlist formats are excluded: FFmpeg would open whatever those name.
DEMUXERS = "aac,aiff,amr,asf,avi,caf,flac,matroska,mov,mp3,nistsphere,ogg,shn,w64,wav,wv"
# Lossy codecs pad both ends, so their headers promise a little more than they deliver.
PADDING_SECONDS = 0.3
# From this frame type on, AMR sends comfort noise or nothing (RFC 4867), which FFmpeg refuses.
AMR_PAUSE_TYPE = {"amr_nb": 8, "amr_wb": 9}
AMR_FRAME_SECONDS = 0.02
# Opus sends nothing in a pause. A shorter gap is the jitter of a recorder's clock.
SHORTEST_GAP_SECONDS, LONGEST_GAP_SECONDS = 0.06, 3600
# More bytes than a container's own between two packets mean that a gap is damage, not a pause.
FRAMING_BYTES = 512


def decode(
    file: BinaryIO, header: AudioHeader, name: str, rate: int | None = None
) -> Iterator[Block]:
    """The channels of further audio tracks follow those of the first, at its rate."""
    with _opened(file, header) as container:
        tracks = [stream for stream in container.streams.audio if stream.codec_context]
        if not tracks:
            raise ScorenormError("holds no audio track that can be decoded. Convert or remove it.")
        if unknown := len(container.streams.audio) - len(tracks):
            warn(f"{name}: {unknown} of its audio tracks cannot be decoded, and are not heard.")
        if len(tracks) == 1:
            yield from _track(container, tracks[0], header, rate)
            return
        starts = {each.index: float((each.start_time or 0) * each.time_base) for each in tracks}
    columns = []
    for index, start in starts.items():
        with _opened(file, header) as container:
            blocks = list(_track(container, container.streams[index], header, rate))
        if blocks:
            rate = blocks[0].rate
            delay = round((start - min(starts.values())) * rate)
            samples = np.concatenate([block.samples for block in blocks])
            columns.append(np.pad(samples, ((delay, 0), (0, 0))))
    if columns and rate:
        frames = max(map(len, columns))
        padded = [np.pad(each, ((0, frames - len(each)), (0, 0))) for each in columns]
        yield Block(np.hstack(padded), rate)


def has_unsent_pauses(file: BinaryIO) -> bool:
    """Whether an Ogg Opus file lasts longer than its packets. It leaves the file's position."""
    position = file.tell()
    with _opened(file, AudioHeader()) as container:
        stream = container.streams.audio[0]
        times = [(each.pts, each.duration) for each in container.demux(stream) if each.size]
    file.seek(position)
    return any(after > pts + duration for (pts, duration), (after, _) in pairwise(times))


@contextmanager
def _opened(file: BinaryIO, header: AudioHeader) -> Iterator[Any]:
    import av

    # Before version 19, a tag that is not UTF-8 fails without this argument. Since, it is gone.
    arguments: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
    arguments["options"] = {"format_whitelist": DEMUXERS}
    if header.headerless:
        arguments["format"], rate = header.headerless
        arguments["options"] = {"sample_rate": str(rate)}
    file.seek(0)
    try:
        container = av.open(file, "r", **arguments)
    except (av.FFmpegError, OSError):
        raise ScorenormError(
            "not audio with a known header, or truncated before its header ends. Copy it again, "
            "or convert it to WAV, FLAC, Ogg, Opus, MP3, m4a or SPHERE."
        ) from None
    with container:
        try:
            yield container
        except ScorenormError:
            raise
        except (av.FFmpegError, ValueError) as error:
            cause = getattr(error, "strerror", "its format changes midway")
            raise ScorenormError(f"truncated or damaged ({cause}). Copy it again.") from None


def _track(container: Any, stream: Any, header: AudioHeader, rate: int | None) -> Iterator[Block]:
    import av

    to_float = av.AudioResampler(format="flt", rate=rate)
    decoded = 0
    for frame in chain(_frames(container, stream), [None]):  # None empties the resampler
        for converted in to_float.resample(frame):
            interleaved = converted.to_ndarray().astype(np.float32, copy=False)
            decoded, rate = decoded + converted.samples, converted.rate
            yield Block(interleaved.reshape(converted.samples, -1), converted.rate)
    promised = float((stream.duration or 0) * (stream.time_base or 0))
    if not promised and len(container.streams) == 1:
        promised = (container.duration or 0) / av.time_base
    if decoded and rate:
        frames = round(promised * rate) if header.timed else header.coded_frames
        if decoded < frames - PADDING_SECONDS * rate:
            require_length(decoded, frames, rate)


def _frames(container: Any, stream: Any) -> Iterator[Any]:
    """Decoded frames. Bytes that are not audio are padding if they end an MP3, else damage."""
    from av import InvalidDataError

    codec = stream.codec_context.codec.canonical_name
    if codec == "opus":
        yield from _opus_frames(container, stream)
        return
    damage = None
    for packet in container.demux(stream):
        pause_type = AMR_PAUSE_TYPE.get(codec)
        if pause_type and packet.size and (bytes(packet)[0] >> 3) & 15 >= pause_type:
            yield _silence(stream, AMR_FRAME_SECONDS)
            continue
        try:
            frames = packet.decode()
        except InvalidDataError as error:
            if container.format.name != "mp3":
                raise
            damage, frames = error, []
        if damage and frames:
            raise damage
        yield from frames


def _opus_frames(container: Any, stream: Any) -> Iterator[Any]:
    """With silence in the gaps between them, so that what follows keeps its time."""
    due = None  # the time of the next frame, were there no gap
    next_byte = skipped_bytes = 0
    for packet in container.demux(stream):
        if packet.pos and len(container.streams) == 1:
            skipped_bytes = max(skipped_bytes, packet.pos - (next_byte or packet.pos))
            next_byte = max(next_byte, packet.pos)
        next_byte += packet.size
        for frame in packet.decode():
            due = frame.time or 0 if due is None else due
            if (gap := (frame.time or 0) - due) > SHORTEST_GAP_SECONDS:
                if skipped_bytes > FRAMING_BYTES or gap > LONGEST_GAP_SECONDS:
                    raise ScorenormError(f"damaged: {gap:.3f} s of it are lost. Copy it again.")
                yield _silence(stream, gap)
                due += gap
            due += frame.samples / frame.rate
            yield frame


def _silence(stream: Any, seconds: float) -> Any:
    from av import AudioFrame

    codec = stream.codec_context
    frame = AudioFrame(codec.format.name, codec.layout, round(seconds * codec.rate))
    for plane in frame.planes:
        plane.update(bytes(plane.buffer_size))
    frame.rate = codec.rate
    return frame
