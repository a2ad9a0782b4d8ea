"""Send samples through a real telephone codec and back, in step with the original.

The FFmpeg in PyAV's wheels has no GSM encoder, so libsndfile does GSM and G.711.
"""

import io
from functools import partial

import numpy as np
import soxr

from scorenorm.audio.blocks import Samples
from scorenorm.errors import ScorenormError

TELEPHONE_RATE = 8000
OPUS_RATES = 8000, 12000, 16000, 24000, 48000
_SUBTYPES = {"mulaw": "ULAW", "gsm": "GSM610"}
CODECS = (*_SUBTYPES, "opus")


def require_codec(codec: str) -> None:
    if codec == "opus":
        import av

        library, package, present = "FFmpeg", "av", "libopus" in av.codecs_available
    else:
        import soundfile

        library, package = "libsndfile", "soundfile"
        present = soundfile.check_format("RAW", _SUBTYPES[codec])
    if not present:
        raise ScorenormError(
            f"this {library} has no encoder for `{codec}`. Install the wheel of `{package}` with "
            "pip, which has one, or remove the condition."
        )


def through_codec(samples: Samples, rate: int, codec: str, kilobits: float = 0) -> Samples:
    """`kilobits` per second is for Opus. The others have one bit rate, and a band of 4 kHz."""
    if codec == "opus":
        inner = next((each for each in OPUS_RATES if each >= rate), OPUS_RATES[-1])
        coded = partial(_opus, rate=inner, kilobits=kilobits)
    else:
        inner, coded = TELEPHONE_RATE, partial(_narrow_band, subtype=_SUBTYPES[codec])
    sent = soxr.resample(np.pad(samples, (0, rate // 50)).astype(np.float32), rate, inner)
    headroom = max(1.0, float(np.abs(sent).max()) / 0.99)  # added noise may pass full scale
    received, received_rate = coded(sent / headroom)
    return soxr.resample(received * headroom, received_rate, rate)[: len(samples)]


def _narrow_band(samples: Samples, *, subtype: str) -> tuple[Samples, int]:
    import soundfile

    file, layout = io.BytesIO(), {"format": "RAW", "subtype": subtype}
    soundfile.write(file, samples, TELEPHONE_RATE, **layout)
    file.seek(0)
    with soundfile.SoundFile(file, samplerate=TELEPHONE_RATE, channels=1, **layout) as coded:
        return coded.read(len(samples), dtype="float32"), TELEPHONE_RATE


def _opus(samples: Samples, *, rate: int, kilobits: float) -> tuple[Samples, int]:
    """The Ogg container states the encoder's delay, which the decoder then drops."""
    import av

    file = io.BytesIO()
    with av.open(file, "w", format="ogg") as container:
        stream = container.add_stream("libopus", rate, {"application": "voip"}, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = round(1000 * kilobits)
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    file.seek(0)
    with av.open(file, "r") as container:
        frames = [each.to_ndarray()[0] for each in container.decode(audio=0)]
    return np.concatenate(frames).astype(np.float32), OPUS_RATES[-1]
