"""Fit the built-in speech detector's weights, and write them to src/scorenorm/audio/speech.json.

    python benchmarks/fit_speech.py LIBRISPEECH HOLD_MUSIC

Speech comes from LibriSpeech's train-clean-* folders (Panayotov, Chen, Povey and Khudanpur, CC BY
4.0) and from this project's synthesiser. HOLD_MUSIC is the folder of WAV files in Debian's
asterisk-moh-opsound-wav 2.03, by Macroform, Manolo Camp and Reno Project (CC BY-SA 3.0). All other
sounds are synthetic. Nothing that speech.py measures on is used.
"""

import measure  # noqa: F401

# isort: split
import argparse
import json
from itertools import islice
from pathlib import Path

import numpy as np
import other_sounds as sounds
import soxr
from other_sounds import RATE, log_uniform, unit
from scipy.ndimage import maximum_filter1d
from sklearn.neural_network import MLPClassifier

from scorenorm.audio.degradations import degrade
from scorenorm.audio.recording import read_audio
from scorenorm.audio.speech import WEIGHTS
from scorenorm.audio.speech_cues import FRAMES_PER_STEP, HOP, speech_cues
from scorenorm.corpora.synthetic import tract
from scorenorm.corpora.synthetic.channel import CLEAN
from scorenorm.corpora.synthetic.speakers import Speaker
from scorenorm.corpora.synthetic.words import everyday_words

SCENES, PIECES, VOICES = 6000, 400, 60
HIDDEN, EPOCHS, PENALTY = 48, 14, 0.03


def read_speech(librispeech):
    """At most six utterances of a speaker, so that none weighs much."""
    speakers = sorted(librispeech.glob("train-clean-*/*"))
    files = [path for each in speakers for path in sorted(each.glob("*/*"))[:6]]
    return [read_audio(path, RATE) for path in files if path.suffix != ".txt"]


def synthetic_speech():
    for number in range(VOICES):
        session = Speaker("detector", 0, number).session("fit", CLEAN)
        said = session.record(list(islice(everyday_words(session.rng), 25)))
        yield soxr.resample(said.samples.astype(np.float32), tract.RATE, RATE)


def excerpt(random, pool, count, speeds):
    """Of a random member, played faster or slower, and repeated if it is too short."""
    source, speed = pool[random.integers(len(pool))], log_uniform(random, *speeds)
    needed = int(count * speed) + 8
    first = random.integers(max(len(source) - needed, 1))
    played = soxr.resample(
        np.resize(source[first : first + needed], needed), speed * RATE, RATE, "MQ"
    )
    return unit(np.resize(played, count))


def background(random, count, hold_music, pieces):
    kind = random.choice(5, p=[0.3, 0.3, 0.1, 0.2, 0.1])
    if kind == 0:
        piece = excerpt(random, hold_music, count, (0.65, 1.7))
        if random.random() < 0.25:
            piece = unit(piece + excerpt(random, pieces, count, (0.8, 1.25)) * random.random())
        return piece
    if kind == 1:
        return excerpt(random, pieces, count, (0.8, 1.25))
    return (sounds.tones, sounds.noise, sounds.steady_noise)[kind - 2](random, count)


def scene(random, speech, hold_music, pieces):
    """The cues of up to 8 s of sound, and whether each step is speech, where that is clear."""
    count = int(RATE * (random.uniform(0.4, 2.5) if random.random() < 0.3 else 8))
    sound, voiced = background(random, count, hold_music, pieces), np.zeros(count, bool)
    hop = HOP
    if random.random() < 0.55:
        length = count if random.random() < 0.55 else int(log_uniform(random, 0.35 * RATE, count))
        place = slice(first := random.integers(count - length + 1), first + length)
        high = random.random() < 0.3  # as a child's voice, which is no faster for that
        voice = excerpt(random, speech, count + 2 * RATE, (1.15, 1.5) if high else (0.85, 1.15))
        voice = voice[RATE : RATE + length]
        hop = int(HOP * (random.uniform(0.45, 0.8) if high else random.uniform(0.6, 1.15)))
        voiced[place] = np.convolve(voice**2, np.ones(160) / 160, "same") > 0.03
        if random.random() < 0.25:
            voice = sounds.reverberated(random, voice, 0.8)
        behind = 10 ** (-random.choice([random.uniform(2, 15), random.uniform(10, 50)]) / 20)
        if random.random() < 0.35:  # the other sound comes before and after
            sound *= log_uniform(random, 0.2, 2)
            sound[place] = sounds.steady_noise(random, length) * behind
        else:
            sound *= behind
        sound[place] += voice
    elif random.random() < 0.25:  # one sound gives way to another, or to silence
        cut, other = random.integers(count), background(random, count, hold_music, pieces)
        sound[cut:] = other[cut:] * random.choice([0, log_uniform(random, 0.003, 3)])
        sound = np.roll(sound, random.integers(count))
    cues = speech_cues(recorded(random, sound), hop)
    step = hop * FRAMES_PER_STEP
    spoken = np.pad(voiced, (0, len(cues) * step - count)).reshape(-1, step).mean(axis=1) > 0.2
    clear = spoken | ~maximum_filter1d(spoken, 7)
    return cues[clear].astype(np.float32), spoken[clear]


def recorded(random, sound):
    """Through a random microphone or line."""
    if random.random() < 0.6:
        sound = sounds.coloured(random, sound, 4, random.uniform(-2, 2))
    if random.random() < 0.4:
        sound = degrade(sound, RATE, "telephone", seed=0)
    if random.random() < 0.1:
        sound = np.tanh(unit(sound) * random.uniform(0.3, 1.5))
    if random.random() < 0.35:
        sound = unit(sound) + sounds.steady_noise(random, len(sound)) * log_uniform(
            random, 0.003, 0.4
        )
    sound = unit(sound) * log_uniform(random, 0.001, 0.2)
    return (np.round(sound * 2**15) / 2**15).astype(np.float32)


def fit(cues, spoken):
    """The layers of a network, with the scaling of its inputs folded into the first."""
    mean, spread = cues.mean(axis=0), cues.std(axis=0)
    scaled = (cues - mean) / spread
    network = MLPClassifier((HIDDEN,), alpha=PENALTY, batch_size=256, random_state=0)
    for _ in range(EPOCHS):
        network.partial_fit(scaled, spoken, classes=[False, True])
        network._optimizer.learning_rate_init *= 0.85
    (first, second), (first_bias, second_bias) = network.coefs_, network.intercepts_
    first = first / spread[:, None]
    return first, first_bias - mean @ first, second[:, 0], second_bias


def write(layers):
    rounded = [np.round(layer.astype(float), 4).tolist() for layer in layers]
    content = {"fitted_by": "benchmarks/fit_speech.py", "layers": rounded}
    WEIGHTS.write_text(json.dumps(content, separators=(",", ":")) + "\n")


def synthetic_music():
    random = np.random.default_rng(1)
    return [sounds.music(random, 10 * RATE).astype(np.float32) for _ in range(PIECES)]


def scenes(speech, hold_music, pieces):
    random = np.random.default_rng(2)
    made = [scene(random, speech, hold_music, pieces) for _ in range(SCENES)]
    return [np.concatenate(each) for each in zip(*made, strict=True)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("librispeech", type=Path)
    parser.add_argument("hold_music", type=Path)
    given = parser.parse_args()
    speech = [*read_speech(given.librispeech), *synthetic_speech()]
    hold_music = [read_audio(path, RATE) for path in sorted(given.hold_music.glob("*.wav"))]
    write(fit(*scenes(speech, hold_music, synthetic_music())))
