"""A small copy of each channel, for a page to play. Browsers know few formats, and no channels."""

import io

import av

from scorenorm.audio.recording import Recording
from scorenorm.voices.channels import Channel, channels_of

RATE, BITS_PER_SECOND = 16000, 16000


def previews(recording: Recording) -> dict[int, bytes]:
    """Ogg Opus by the channel's number, for the channels that a search hears."""
    with channels_of(recording, RATE) as decoded:
        return {channel.number: _encoded(channel) for channel in decoded.channels}


def _encoded(channel: Channel) -> bytes:
    file, quickest = io.BytesIO(), {"application": "voip", "compression_level": "0"}
    with av.open(file, "w", format="ogg") as container:
        stream = container.add_stream("libopus", RATE, quickest, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate, done = BITS_PER_SECOND, 0
        for block in channel.blocks():
            frame = av.AudioFrame.from_ndarray(block[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts = RATE, done
            container.mux(stream.encode(frame))
            done += len(block)
        container.mux(stream.encode(None))
    return file.getvalue()
