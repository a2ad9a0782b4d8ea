import io

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from scorenorm import Recording, ScorenormError, ScorenormWarning
from scorenorm.audio.degradations import degrade
from scorenorm.audio.recording import read_together

RATE = 16000
PCM = np.random.default_rng(0).integers(-8000, 8000, (RATE, 2), np.int16)
CALL = (PCM / 2**15).astype(np.float32)


def coded(container="WAV", subtype=None):
    file = io.BytesIO()
    soundfile.write(file, PCM, RATE, subtype, format=container)
    return file.getvalue()


def test_a_path_bytes_and_samples_give_the_same_channel_and_span(tmp_path):
    (path := tmp_path / "call.wav").write_bytes(coded())
    files = [(source, None) for source in (path, str(path), coded(), bytearray(coded()))]
    arrays = [(source, RATE) for source in (CALL, CALL.tolist(), PCM, PCM.astype(">i4") << 16)]
    for source, rate in files + arrays:
        recording = Recording(source, rate=rate, channel=2, start=0.25, end=0.5)
        np.testing.assert_array_equal(recording.samples(), CALL[4000:8000, 1], strict=True)
        assert recording.info() == (RATE, 1, 2)


def test_a_recording_keeps_its_own_copy_of_the_samples():
    buffer = CALL[:, 0].copy()
    recording = Recording(buffer, rate=RATE)
    buffer[:] = 0
    recording.samples()[:] = 0
    np.testing.assert_array_equal(recording.samples(), CALL[:, 0])


@given(st.floats(0.001, 0.999))
def test_adjacent_spans_share_and_lose_no_sample(cut):
    halves = [Recording(CALL[:, 0], rate=RATE, start=a, end=b) for a, b in ((0, cut), (cut, 9))]
    np.testing.assert_array_equal(np.concatenate([half.samples() for half in halves]), CALL[:, 0])


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (CALL, {}, "sample rate in Hz"),
        (CALL, {"rate": 16}, "sample rate in Hz"),
        (CALL, {"rate": 8000.5}, "sample rate in Hz"),
        (CALL, {"rate": "16k"}, "sample rate in Hz"),
        (b"RIFF", {"rate": RATE}, "a file states its own"),
        (CALL.T, {"rate": RATE}, r"shape \(2, 16000\).*samples\.T"),
        (CALL[None], {"rate": RATE}, "shape"),
        ([], {"rate": RATE}, "shape"),
        ([0.1, np.nan], {"rate": RATE}, "NaN"),
        (PCM.tolist(), {"rate": RATE}, "not int64"),
        (io.BytesIO(), {}, "not BytesIO"),
        (CALL, {"rate": RATE, "channel": 3}, "channel 3 .* has 2"),
        (CALL, {"rate": RATE, "channel": -1}, "count from 1"),
        (CALL, {"rate": RATE, "channel": "A"}, "count from 1"),
        (CALL, {"rate": RATE, "start": 1}, "lasts 1 s"),
        (CALL, {"rate": RATE, "start": -1}, "0 <= start < end"),
        (CALL, {"rate": RATE, "start": 0.5, "end": 0.2}, "0 <= start < end"),
        (CALL, {"rate": RATE, "start": np.nan}, "0 <= start < end"),
        (CALL, {"rate": RATE, "end": "0:30"}, "numbers of seconds"),
    ],
)
@pytest.mark.parametrize("use", [Recording.samples, Recording.info])
def test_bad_input_is_named(source, options, message, use):
    with pytest.raises(ScorenormError, match=f"^call 7: .*{message}"):
        use(Recording(source, name="call 7", **options))


def test_a_bundle_refuses_silence_and_vectors_and_warns_of_a_lower_rate():
    with pytest.raises(ScorenormError, match="only silence"):
        Recording(np.zeros(RATE), rate=RATE).samples_to_score(RATE)
    with pytest.raises(ScorenormError, match="audio, not a vector"):
        Recording.of(np.ones(256))
    with pytest.warns(ScorenormWarning, match="sampled at 8000 Hz"):
        assert len(Recording(CALL[:, 0], rate=8000).samples_to_score(RATE)) == 2 * RATE


@pytest.mark.parametrize("coding", [("FLAC", None), ("OGG", "OPUS"), ("MP3", None)])
def test_spans_read_together_equal_slices_of_the_whole_file(coding, monkeypatch):
    recording = Recording(coded(*coding), channel=2)
    whole = recording.samples()
    monkeypatch.setattr("scorenorm.audio.decoding.BLOCK_FRAMES", 3000)
    spans = [(0.5, 0.9), (0, 0.6), (0.1, 0.2), (0.95, 1), (0.1, 0.2)]
    found = dict(read_together([(recording.part(*span), RATE) for span in spans]))
    for index, (start, end) in enumerate(spans):
        assert np.array_equal(found[index].samples, whole[round(start * RATE) : round(end * RATE)])


def test_a_part_of_a_degraded_recording_is_cut_after_degrading():
    noisy = Recording(CALL, rate=RATE, channel=1, start=0.25).degraded("noise_5db", seed=3)
    expected = degrade(CALL[4000:, 0], RATE, "noise_5db", seed=3)
    np.testing.assert_array_equal(noisy.part(0.5, 0.75).samples(), expected[4000:8000])
