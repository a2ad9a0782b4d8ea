"""Synthetic music, tones and noises at 8 kHz, for fitting the speech detector."""

import numpy as np
from scipy.signal import fftconvolve, lfilter

RATE = 8000
SCALES = ([0, 2, 4, 5, 7, 9, 11], [0, 2, 3, 5, 7, 8, 10], [0, 3, 5, 7, 10], [0, 3, 5, 6, 7, 10])
TABLE = 1024


def log_uniform(random, low, high):
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def unit(samples):
    return samples / (samples.std() + 1e-9)


def wandering(random, count, hz):
    """A smooth random curve of about unit spread, which turns `hz` times a second."""
    knots = random.normal(size=int(count * hz / RATE) + 2)
    return np.interp(np.arange(count) * hz / RATE, np.arange(len(knots)), knots)


def coloured(random, samples, spread_db, tilt_db=0.0):
    """Through a random smooth filter, with a tilt per octave."""
    hz = np.fft.rfftfreq(256, 1 / RATE)
    knots = random.normal(0, spread_db, random.integers(4, 14))
    db = np.interp(np.sqrt(hz / hz[-1]), np.linspace(0, 1, len(knots)), knots)
    db += tilt_db * np.log2(np.maximum(hz, 60) / 1000)
    taps = np.fft.fftshift(np.fft.irfft(10 ** (db / 20))) * np.hanning(256)
    return fftconvolve(samples, taps, "same")


def reverberated(random, samples, longest):
    count = int(random.uniform(0.15, longest) * RATE)
    response = random.normal(size=count) * 10 ** (-3 * np.arange(count) / count)
    response *= log_uniform(random, 0.15, 1.5) / np.linalg.norm(response)
    response[0] = 1
    return fftconvolve(samples, response)[: len(samples)]


def instrument(random):
    """A function of a pitch in Hz and a length in samples, which plays one note."""
    kind = random.choice(["struck", "held", "bell"], p=[0.35, 0.55, 0.1])
    slope, evens = random.uniform(0, 2.2), random.choice([1, 1, 0.2])
    body, ripple = random.normal(0, 0.7, 9), random.lognormal(0, 0.4, 60)
    attack = log_uniform(random, 0.003, 0.15 if kind == "held" else 0.02)
    decay, release = log_uniform(random, 0.06, 1.5), log_uniform(random, 0.015, 0.3)
    vibrato = log_uniform(random, 0.002, 0.03) * (kind == "held" and random.random() < 0.65)
    bend = random.uniform(0, 0.06) * (random.random() < 0.3)
    players = random.choice([1, 1, 3]) if kind == "held" else 1
    modes, breath = np.r_[1, np.sort(random.uniform(1.5, 9, 4))], log_uniform(random, 0.002, 0.1)

    def play(hz, length):
        time = np.arange(length + int(3 * release * RATE)) / RATE
        envelope = np.minimum(time / attack, 1) * np.exp(
            -np.maximum(time - length / RATE, 0) / release
        )
        if kind == "bell":
            heard = modes[modes * hz < 3900, None]
            partials = np.sin(2 * np.pi * hz * heard * time) * np.exp(-time * heard**0.5 / decay)
            return envelope * (partials / heard**slope).sum(axis=0)
        numbers = np.arange(1, min(max(int(3900 / hz), 1), 60) + 1)
        levels = ripple[: len(numbers)] / numbers**slope * np.where(numbers % 2, 1, evens)
        levels *= np.exp(np.interp(numbers * hz, np.linspace(0, 4000, 9), body))
        spectrum = np.r_[0, levels * np.exp(2j * np.pi * random.random(len(levels)))]
        dark = spectrum / np.r_[1, numbers] ** 1.5
        tables = np.fft.irfft([spectrum, dark], TABLE) * TABLE / np.linalg.norm(levels)
        brightness = envelope if kind == "held" else np.exp(-2 * time / decay)
        envelope = envelope * (np.exp(-time / decay) if kind == "struck" else 1)
        note = breath * random.normal(size=len(time))
        for _ in range(players):
            swing = np.sin(2 * np.pi * (random.uniform(4.5, 7) * time + random.random()))
            drift = wandering(random, len(time), 8) * 0.003 * (kind == "held")
            detuned = 1 + random.normal(0, 0.004) + vibrato * swing + drift
            phase = np.cumsum(hz * (detuned - bend * np.exp(-time / 0.04))) * (TABLE / RATE)
            bright, dull = tables[:, phase.astype(int) % TABLE]
            note += (dull + brightness * (bright - dull)) / players**0.5
        return envelope * note

    return play


def drums(random, count, beat):
    track = np.zeros(count + 2 * RATE)
    for _ in range(random.integers(1, 5)):
        time = np.arange(RATE // 2) / RATE
        hit = unit(coloured(random, random.normal(size=len(time)), 7, random.uniform(-6, 6)))
        if random.random() < 0.4:
            hz = log_uniform(random, 50, 400) * (1 + random.random() * np.exp(-time / 0.03))
            hit = 0.1 * hit + np.sin(2 * np.pi * np.cumsum(hz) / RATE)
        hit *= np.exp(-time / log_uniform(random, 0.01, 0.15)) * random.lognormal(0, 0.5)
        pattern = random.random(16) < random.uniform(0.15, 0.8)
        for number, at in enumerate(np.arange(0, count, beat / 2).astype(int)):
            if pattern[number % 16]:
                track[at : at + len(hit)] += hit * random.uniform(0.5, 1)
    return track[:count]


def music(random, count):
    """One to four parts in one key and tempo, perhaps with drums, in a room."""
    beat, scale = RATE * 60 / random.uniform(60, 190), SCALES[random.integers(len(SCALES))]
    key, piece = random.uniform(0, 12), np.zeros(count)
    for _ in range(random.integers(1, 5)):
        play, track = instrument(random), np.zeros(count + 8 * RATE)
        degree = centre = random.integers(int(0.7 * len(scale)), int(4.2 * len(scale)))
        chord = [0, 2, 4][: random.choice([1, 1, 2, 3])]
        pace, held = random.choice([0.25, 0.5, 0.5, 1, 2]), random.uniform(0.4, 1.1)
        at, rests = 0, random.uniform(0, 0.35)
        while at < count:
            length = int(min(beat * pace * random.choice([1, 1, 1, 2, 1.5, 3]), 3 * RATE))
            degree = np.clip(degree + random.integers(-3, 4), max(centre - 5, 0), centre + 5)
            for each in chord if random.random() > rests else []:
                octave, step = divmod(degree + each, len(scale))
                hz = min(55 * 2 ** (octave + (key + scale[step]) / 12), 3000)
                note = play(hz, int(length * held))
                track[at : at + len(note)] += note * random.lognormal(0, 0.3)
            at += length
        piece += unit(track[:count]) * random.lognormal(0, 0.6)
    if random.random() < 0.45:
        piece = unit(piece) + unit(drums(random, count, beat)) * log_uniform(random, 0.15, 3)
    return unit(reverberated(random, piece, 2.0) if random.random() < 0.7 else piece)


def gated(random, count):
    """On and off, in a cadence as a telephone's."""
    on, off = log_uniform(random, 0.05, 2), log_uniform(random, 0.04, 3)
    return (np.arange(count) / RATE + random.uniform(0, on)) % (on + off) < on


def tones(random, count):
    time, kind = np.arange(count) / RATE, random.integers(5)
    if kind == 0:  # hum or buzz
        numbers = np.arange(1, random.integers(2, 40))[:, None]
        levels = random.lognormal(0, 0.7, numbers.shape) / numbers ** random.uniform(0, 1.5)
        hz = random.choice([50, 60, 100, log_uniform(random, 40, 220)])
        hum = (levels * (numbers * hz < 3900) * np.sin(2 * np.pi * hz * numbers * time)).sum(axis=0)
        return unit(hum * (gated(random, count) if random.random() < 0.3 else 1))
    if kind == 1:  # keys being dialled
        key = (time / log_uniform(random, 0.1, 0.6)).astype(int)
        rows = random.choice([697, 770, 852, 941], key[-1] + 1)[key]
        columns = random.choice([1209, 1336, 1477], key[-1] + 1)[key]
        pressed = (
            np.arange(count) - np.searchsorted(key, key)
            < random.uniform(0.4, 0.8) * (key == 0).sum()
        )
        return unit(
            (np.sin(2 * np.pi * rows * time) + np.sin(2 * np.pi * columns * time)) * pressed
        )
    if kind == 2:  # a siren, sweep or chirps
        swing = (time * log_uniform(random, 0.1, 8)) % 1
        swing = np.sin(2 * np.pi * swing) if random.random() < 0.5 else swing
        hz = log_uniform(random, 400, 2500) * (1 + random.uniform(-0.4, 0.4) * swing)
        sound = np.sin(2 * np.pi * np.cumsum(hz) / RATE)
        return unit(sound * (gated(random, count) if random.random() < 0.5 else 1))
    hz = log_uniform(random, 300, 600 if kind == 3 else 2500)  # ringing, busy, or beeps
    pitches = hz + np.r_[0, random.uniform(15, 200, random.integers(3))]
    sound = np.sin(2 * np.pi * pitches[:, None] * time).sum(axis=0)
    return unit(sound * (gated(random, count) if random.random() < 0.8 else 1))


def steady_noise(random, count):
    white = random.normal(size=count)
    return (
        white if random.random() < 0.3 else unit(coloured(random, white, 5, random.uniform(-7, 2)))
    )


def noise(random, count):
    """Steady, swelling, throbbing, in bursts or clicking, perhaps over a hum."""
    sound, kind = steady_noise(random, count), random.integers(7)
    if kind == 0:
        sound *= np.exp(wandering(random, count, log_uniform(random, 0.5, 12)) * random.random())
    elif kind == 1:
        turns = np.arange(count) / RATE * log_uniform(random, 1, 40)
        sound *= 1 + random.random() * np.sin(2 * np.pi * turns)
    elif kind == 2:
        sound *= gated(random, count)
    elif kind == 3:
        clicks = (random.random(count) < log_uniform(random, 0.5, 30) / RATE) * random.lognormal(
            size=count
        )
        decay = np.exp(-1 / (RATE * log_uniform(random, 0.001, 0.1)))
        sound *= lfilter([1], [1, -decay], clicks) + log_uniform(random, 0.001, 0.2)
    if random.random() < 0.25:
        sound = unit(sound) + tones(random, count) * log_uniform(random, 0.1, 2)
    return unit(sound)
