"""Speech from the project's synthesiser, and sounds that are not speech, all at 16 kHz."""

from itertools import islice
from pathlib import Path

import numpy as np
import soundfile

from scorenorm.corpora.synthetic.channel import CLEAN
from scorenorm.corpora.synthetic.speakers import Speaker
from scorenorm.corpora.synthetic.words import everyday_words

RATE = 16000


def spoken(speaker, take, seconds):
    """Exactly so long, from the first word on. Equal names give one voice, and takes differ."""
    session = Speaker(speaker, 0, 1 + sum(map(ord, speaker)) % 2).session(str(take), CLEAN)
    said = session.record(list(islice(everyday_words(session.rng), 3 + int(6 * seconds))))
    samples = said.samples[said.words()[0].start :][: round(seconds * RATE)]
    assert len(samples) == round(seconds * RATE)
    return samples.astype(np.float32)


def write(path, *parts):
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.concatenate(parts), RATE)
    return path


def write_speakers(count):
    """Write speech/sN: three files of 1 s in session a, and two in b."""
    for speaker in range(count):
        for name in ("a/0", "a/1", "a/2", "b/0", "b/1"):
            write(f"speech/s{speaker}/{name}.wav", spoken(f"s{speaker}", name, 1))


def hiss(seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 0.02, round(seconds * RATE)).astype(np.float32)


def tone(seconds, *pitches):
    time = np.arange(round(seconds * RATE)) / RATE
    return (0.05 * np.sin(2 * np.pi * np.outer(pitches, time)).sum(axis=0)).astype(np.float32)


def ringing(seconds):
    """North America's ringing tone: 2 s on and 4 s off."""
    return tone(seconds, 440, 480) * (np.arange(round(seconds * RATE)) // (2 * RATE) % 3 == 0)


def tune(seconds):
    """Plucked notes, four a second."""
    pitches = 220 * 2 ** (np.random.default_rng(0).choice([0, 2, 4, 7, 9, 12], 4 * seconds) / 12)
    fading = np.exp(-np.arange(RATE // 4, dtype=np.float32) / 2000)
    return np.concatenate([tone(0.25, hz, 2 * hz, 3 * hz) * fading for hz in pitches])
