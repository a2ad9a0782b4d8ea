from itertools import product

import numpy as np
import pytest
import soxr

from scorenorm.audio.degradations import degrade
from scorenorm.audio.recording import read_audio
from scorenorm.audio.speech import AllAudio, BuiltInDetector, _likeliest
from scorenorm.models.neural.detectors import open_detector

from memory import peak_bytes
from voices import RATE, hiss, ringing, spoken, tone, tune

DETECTOR = BuiltInDetector()
KEYS = np.concatenate(
    [[tone(0.1, 697, hz), tone(0.1, 0)] for hz in (1209, 1336, 1477) * 10]
).ravel()
OTHER_SOUNDS = {
    "silence": tone(6, 0),
    "hiss": hiss(6),
    "hum": tone(6, 50, 100, 150, 250) + hiss(6) / 10,
    "ringing": ringing(6),
    "keys": KEYS,
    "music": tune(6),
}


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100])
@pytest.mark.parametrize(("seconds", "gain"), [(1, 1), (5, 0.01)])
def test_a_plain_utterance_is_kept_whole(rate, seconds, gain):
    samples = soxr.resample(spoken("ann", 0, seconds), RATE, rate) * gain
    assert DETECTOR.spans(samples, rate) == [(0, len(samples) / rate)]
    np.testing.assert_array_equal(DETECTOR.heard(samples, rate), samples)


def test_pauses_stay_but_a_loud_sound_of_the_same_length_goes():
    first, second, pause = spoken("ann", 0, 2), spoken("ann", 1, 2), hiss(2.8) / 50
    assert DETECTOR.spans(np.concatenate([pause, first, pause, second, pause]), RATE) == [(0, 12.4)]
    spans = DETECTOR.spans(np.concatenate([first, tone(2.8, 440, 480), second]), RATE)
    assert np.ravel(spans) == pytest.approx([0, 2, 4.8, 6.8], abs=0.5)


@pytest.mark.parametrize("name", OTHER_SOUNDS)
def test_other_sound_is_dropped_alone_and_around_speech(name):
    sound, speech = OTHER_SOUNDS[name], spoken("bob", 0, 3)
    by_telephone = degrade(sound, RATE, "telephone", seed=0)
    assert [DETECTOR.spans(each, RATE) for each in (sound, sound[:RATE], by_telephone)] == [[]] * 3
    spans = DETECTOR.spans(np.concatenate([sound, speech, sound, speech]), RATE)
    assert np.ravel(spans) == pytest.approx([6, 9, 15, 18], abs=0.8)


def test_speech_over_music_or_noise_is_kept():
    speech, music = spoken("cat", 0, 6), tune(6)
    over_music = speech + music * speech.std() / music.std() * 10 ** (-10 / 20)
    for samples in over_music, degrade(speech, RATE, "telephone+noise_5db", seed=0):
        assert DETECTOR.spans(samples, RATE) == [(0, 6)]


@pytest.mark.parametrize("length", [0, 1, 100, 900])
def test_an_instant_is_no_speech(length):
    assert DETECTOR.spans(hiss(1)[:length], RATE) == []
    assert len(AllAudio().heard(hiss(1)[:length], RATE)) == length


def test_neither_the_blocks_nor_the_parts_change_the_answer(monkeypatch):
    call = np.concatenate([tune(6), spoken("ann", 0, 5), hiss(5), spoken("bob", 0, 1)] * 4)
    whole = DETECTOR.spans(call, RATE)
    assert len(whole) == 8
    cuts = np.sort(np.random.default_rng(0).integers(len(call), size=40))
    assert DETECTOR.spans(iter(np.split(call, [0, 1, *cuts])), RATE) == whole
    odds = []
    for steps in 37, 10_000:
        monkeypatch.setattr(BuiltInDetector, "STEPS_AT_ONCE", steps)
        odds.append(np.concatenate([*DETECTOR._odds(iter(np.split(call[::2], 68)))]))
    assert odds[0] == pytest.approx(odds[1], abs=0.01)


def test_memory_does_not_grow_with_the_length():
    block = np.concatenate([tune(6), spoken("ann", 0, 4)])
    short, long = (peak_bytes(lambda n=n: DETECTOR.spans([block] * n, RATE)) for n in (9, 45))
    assert long < 1.1 * short


def test_the_smoothing_finds_the_best_of_all_paths():
    paths = np.array(list(product([0, 1], repeat=10)))
    changes = np.abs(np.diff(paths)).sum(axis=1) + (paths[:, 0] + paths[:, -1]) / 2
    for odds in np.random.default_rng(0).normal(0, 3, (200, 10)):
        assert list(_likeliest(odds, 2.5)) == list(paths[(paths @ odds - 2.5 * changes).argmax()])


@pytest.mark.parametrize("speech", ["auto", "models/silero_vad.onnx"])
def test_real_speech_is_found_after_real_music(real_data, speech):
    detector = open_detector(speech if speech == "auto" else str(real_data / speech))
    said = read_audio(min(real_data.glob("LibriSpeech/dev-clean/*/*/*.opus")), 8000)
    music = read_audio(real_data / "sounds/strings.opus", 8000, end=10)
    assert detector.spans(said, 8000) == [(0, len(said) / 8000)]
    [span] = detector.spans(np.array_split(np.concatenate([music, said]), 7), 8000)
    assert span == pytest.approx((10.3, 10 + len(said) / 8000), abs=0.7)
