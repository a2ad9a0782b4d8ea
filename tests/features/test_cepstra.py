import librosa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dct
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter, welch

from scorenorm.audio.degradations import degrade
from scorenorm.errors import ScorenormError
from scorenorm.features.frames import with_deltas
from scorenorm.features.lpcc import lpcc
from scorenorm.features.mfcc import mfcc
from scorenorm.features.settings import Features

from memory import peak_bytes

RATE = 16000
NOISE = np.random.default_rng(0).normal(0, 0.02, 5 * RATE)
VOICE = lfilter([1], [1, -1.3, 0.8], NOISE).astype(np.float32)
EMPHASISED = lfilter([1, -0.97], [1], VOICE.astype(float))
BOTH = pytest.mark.parametrize("extract", [lpcc, mfcc])


def test_lpcc_is_the_cepstrum_of_the_all_pole_spectrum():
    ours = lpcc(VOICE, RATE, subtract_mean=False)
    assert ours.shape == (332, 40)
    for index in (0, 255, 256, 331):
        frame = EMPHASISED[index * 240 :][:480] * np.hamming(480)
        lags = np.correlate(frame, frame, "full")[479:500]
        inverse = np.fft.rfft([1, *-solve_toeplitz(lags[:-1], lags[1:])], 8192)
        expected = np.fft.irfft(-2 * np.log(np.abs(inverse)))[1:21]
        np.testing.assert_allclose(ours[index, :20], expected, atol=1e-5)


def test_mfcc_matches_librosa():
    bands = librosa.feature.melspectrogram(
        y=np.pad(EMPHASISED, 56),  # librosa centres the 400 samples in its 512
        sr=RATE,
        n_fft=512,
        win_length=400,
        hop_length=160,
        window=np.hamming(400),
        center=False,
        n_mels=26,
        htk=True,
        norm=None,
    )
    expected = dct(np.log(bands.T), norm="ortho")[:, :13]
    expected[:, 0] -= expected[:, 0].max()
    np.testing.assert_allclose(mfcc(VOICE, RATE)[:, :13], expected, atol=1e-4)


def test_deltas_match_librosa():
    statics = NOISE[:90].reshape(30, 3)
    first = librosa.feature.delta(statics, width=5, axis=0, mode="nearest")
    second = librosa.feature.delta(first, width=5, axis=0, mode="nearest")
    expected = np.hstack([statics, first, second])
    np.testing.assert_allclose(with_deltas(statics, 2), expected, atol=1e-12)


def test_lpcc_drops_quiet_frames_before_it_takes_the_mean():
    def frames(decibels):
        return lpcc(np.concatenate([VOICE, VOICE * 10 ** (-decibels / 20)]), RATE)

    assert len(frames(20)) == 665
    assert len(frames(40)) in (333, 334)
    np.testing.assert_allclose(frames(40)[:, :20].mean(axis=0), 0, atol=1e-6)


def test_a_low_sound_is_not_silence_but_an_offset_is():
    hum = 0.05 * np.sin(2 * np.pi * 100 / RATE * np.arange(RATE))
    assert len(lpcc(np.concatenate([5 * NOISE[:RATE], hum]), RATE)) == 132
    assert len(lpcc(np.concatenate([5 * NOISE[:RATE], 0 * hum]) + 0.1, RATE)) == 67


@BOTH
def test_gain_changes_nothing(extract):
    np.testing.assert_allclose(extract(VOICE / 50, RATE), extract(VOICE, RATE), atol=1e-4)


@BOTH
def test_defaults_are_the_configs(extract):
    others = {"type", "silence_db", "speech"}
    settings = Features.model_validate(extract.__name__).model_dump(exclude=others)
    assert settings.items() <= extract.__kwdefaults__.items()


@BOTH
@given(
    length=st.integers(0, 3000),
    level=st.sampled_from([0, 1e-30, 1e-5, 1, 32768]),
    hertz=st.sampled_from([0, 50, 1000, 4000]),
    rate=st.sampled_from([8000, 22050, 48000]),
)
def test_silence_constants_and_tones_give_bounded_frames(extract, length, level, hertz, rate):
    frames = extract(level * np.cos(2 * np.pi * hertz / rate * np.arange(length)), rate)
    assert frames.dtype == np.float32
    assert frames.shape[1] == (40 if extract is lpcc else 39)
    assert len(frames) or length < 0.03 * rate
    assert (np.abs(frames) < 500).all()


@BOTH
@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [(np.zeros((800, 2)), RATE, "mono"), ([0, np.nan], RATE, "NaN"), (VOICE, 0, "positive")],
)
def test_bad_samples_are_named(extract, samples, rate, message):
    with pytest.raises(ScorenormError, match=message):
        extract(samples, rate)


@pytest.mark.parametrize("snr", ["10", "-2.5"])
def test_noise_has_the_stated_ratio(snr):
    added = degrade(VOICE, RATE, f"noise_{snr}db", seed=1) - VOICE
    assert 10 * np.log10(VOICE.var() / added.var()) == pytest.approx(float(snr), abs=0.1)


def test_telephone_keeps_its_band_and_its_timing():
    narrow = degrade(NOISE, RATE, "telephone", seed=0)
    hertz, before = welch(NOISE, RATE, nperseg=1024)
    gain = 10 * np.log10(welch(narrow, RATE, nperseg=1024)[1] / before)
    assert np.abs(gain[(hertz > 450) & (hertz < 3250)]).max() < 0.2
    assert gain[((hertz > 30) & (hertz < 150)) | (hertz > 3600)].max() < -40
    assert np.correlate(narrow[:4000], NOISE[:4000], "full").argmax() == 3999


@BOTH
def test_a_long_recording_is_never_copied_whole(extract):
    samples = np.tile(VOICE, 24)
    extract(VOICE, RATE)  # compiles
    peak = peak_bytes(lambda: extract(samples, RATE))
    assert peak < samples.nbytes
