import av
import numpy as np
import pytest
import soundfile
from scipy.signal import correlate, welch

from scorenorm.audio.codecs import require_codec
from scorenorm.audio.conditions import Step, condition_name, steps_of
from scorenorm.audio.degradations import degrade, room_response
from scorenorm.errors import ScorenormError

RATE = 16000


def voice(rate):
    """Harmonics of a gliding pitch, so that only one lag fits."""
    times = np.arange(rate + 37) / rate
    phase = 2 * np.pi * (110 * times + 40 * times**2)
    return (0.1 * sum(np.sin(n * phase) / n for n in range(1, 15))).astype(np.float32)


VOICE = voice(RATE)


def snr(clean, degraded):
    return 10 * np.log10(np.sum(clean**2) / np.sum((degraded - clean) ** 2))


def test_a_name_has_one_spelling_and_a_folder_keeps_its_own():
    assert condition_name(steps_of(" Reverb + NOISE_5dB+Opus_8K")) == "reverb+noise_5db+opus_8k"
    assert steps_of("noise:My a+b@c/@-5dB+gsm") == [Step("noise", "-5", "My a+b@c"), Step("gsm")]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("telefone", "'telefone' is not a condition"),
        ("noise:street", "noise:FOLDER@10db"),
        ("clean+gsm", "is not a condition"),
        ("opus_2k", "from 6k to 256k"),
        ("first_0s", "too little speech"),
        ("noise_-900db", "give an SNR"),
    ],
)
def test_a_faulty_name_is_refused(name, message):
    with pytest.raises(ScorenormError, match=message):
        steps_of(name)


def test_a_missing_codec_is_named(monkeypatch):
    monkeypatch.setattr(av, "codecs_available", {"opus"})
    monkeypatch.setattr(soundfile, "check_format", lambda *_: False)
    with pytest.raises(ScorenormError, match="this FFmpeg has no encoder for `opus`"):
        require_codec("opus")
    with pytest.raises(ScorenormError, match="this libsndfile has no encoder for `gsm`"):
        require_codec("gsm")


@pytest.mark.parametrize("rate", [8000, 16000, 22050])
@pytest.mark.parametrize("codec", ["mulaw", "gsm", "opus_12k"])
def test_a_codec_keeps_the_length_and_the_timing(codec, rate):
    clean = voice(rate)
    coded = degrade(clean, rate, codec, seed=0)
    assert coded.shape == clean.shape
    assert abs(correlate(coded, clean, "same").argmax() - len(clean) // 2) <= rate / 2000
    assert np.array_equal(coded, degrade(clean, rate, codec, seed=0))


def test_mulaw_has_the_snr_of_g711_even_past_full_scale():
    for gain in 1, 20:
        assert 34 < snr(gain * VOICE, degrade(gain * VOICE, RATE, "mulaw", seed=0)) < 40


def test_gsm_has_a_band_of_4_khz():
    noise = np.random.default_rng(0).normal(0, 0.1, RATE)
    hertz, power = welch(degrade(noise, RATE, "gsm", seed=0), RATE)
    assert power[hertz > 4300].sum() < 1e-4 * power.sum()


def test_opus_is_closer_at_a_higher_bit_rate():
    def distance(name):
        spectra = (welch(x)[1][:30] for x in (VOICE, degrade(VOICE, RATE, name, seed=0)))
        return np.abs(np.log(np.divide(*spectra))).mean()

    assert distance("opus_64k") < distance("opus_6k")


@pytest.mark.parametrize("seed", range(4))
def test_a_room_has_the_documented_decay_and_direct_sound(seed):
    response = room_response(RATE, np.random.default_rng(seed))
    remaining = 10 * np.log10(np.cumsum(response[:0:-1] ** 2)[::-1])  # Schroeder's integral
    start, stop = (np.argmax(remaining < remaining[0] - drop) for drop in (5, 25))
    assert 0.27 < 3 * (stop - start) / RATE < 0.88
    assert -3 <= 20 * np.log10(response[0]) - remaining[0] <= 6


def test_an_impulse_response_adds_its_echo_without_its_delay():
    response = np.zeros(500)
    response[[100, 400]] = 0.2, 0.1
    expected = VOICE + 0.5 * np.pad(VOICE, (300, 0))[: len(VOICE)]
    expected *= np.linalg.norm(VOICE) / np.linalg.norm(expected)
    heard = degrade(VOICE, RATE, "reverb", seed=0, sounds=[[response]])
    assert heard == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_recorded_noise_has_its_snr_even_if_it_is_mostly_silent(seed):
    noise = np.zeros(20 * RATE)
    noise[:2000] = np.sin(np.arange(2000))
    noisy = degrade(VOICE, RATE, "noise_5db", seed=seed, sounds=[[noise]])
    assert snr(VOICE, noisy) == pytest.approx(5, abs=1e-3)
