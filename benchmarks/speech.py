"""What a speech detector keeps of speech and of other sound, and what it adds to extraction.

    python benchmarks/speech.py DATA [--speech auto] [--files 60]

DATA holds LibriSpeech, an4, speechocean762, sounds and models/campplus.onnx. The built-in detector
was fitted on none of what is used here. Speech is the audio within 25 dB of an utterance's loudest
20 ms before anything is added, so pauses count neither way.
"""

from measure import best_seconds

# isort: split
import argparse
from pathlib import Path

import numpy as np
import soxr

from scorenorm.audio.degradations import degrade
from scorenorm.audio.recording import Recording, read_audio
from scorenorm.audio.speech import AllAudio
from scorenorm.models.neural.clips import Clip, embed_clips
from scorenorm.models.neural.detectors import open_detector
from scorenorm.models.neural.extractors import Network
from scorenorm.models.neural.frontends import RATE, frontend_of

FRAME = RATE // 50
CORPORA = {
    "LibriSpeech dev and test": "LibriSpeech/[dt]e*/*/*/*.opus",
    "AN4": "an4/wav/*/*/*.flac",
    "speechocean762": "speechocean762/WAVE/*/*.opus",
}
MUSIC = ("celesta", "jazz", "strings")


def by_telephone(samples):
    """Through the telephone's band, 8 kHz and 8-bit mu-law."""
    narrow = soxr.resample(degrade(samples, RATE, "telephone", seed=0), RATE, 8000).clip(-1, 1)
    coded = np.round(127 * np.log1p(255 * np.abs(narrow)) / np.log(256))
    return soxr.resample(np.sign(narrow) * (256 ** (coded / 127) - 1) / 255, 8000, RATE)


def spread(paths, count):
    return sorted(paths)[:: max(len(paths) // count, 1)][:count]


def speech_kept(detector, clean, changed):
    """The percentages of the speech that is kept, and of the utterances that are kept whole."""
    kept, whole = [], []
    for samples, heard in zip(clean, changed, strict=True):
        power = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME).var(axis=1)
        times = (np.flatnonzero(power > power.max() * 10**-2.5) + 0.5) * FRAME / RATE
        spans = detector.spans(heard, RATE)
        kept.append(np.ravel(spans).searchsorted(times) % 2)
        whole.append(spans == [(0, len(heard) / RATE)])
    return f"{100 * np.concatenate(kept).mean():.1f} ({100 * np.mean(whole):.0f})"


def loudest_second(samples):
    energy = np.cumsum(samples.astype(float) ** 2)
    first = int((energy[RATE:] - energy[:-RATE]).argmax()) if len(samples) > RATE else 0
    return samples[first : first + RATE]


def print_speech(detector, data, music, count):
    random = np.random.default_rng(0)

    def over_music(samples, db):
        piece = music[random.integers(len(music))]
        behind = np.resize(np.roll(piece, -random.integers(len(piece))), len(samples))
        return samples + behind * samples.std() / behind.std() * 10 ** (-db / 20)

    conditions = {
        "Clean": lambda samples: samples,
        "Telephone": by_telephone,
        "Noise, 5 dB": lambda samples: degrade(samples, RATE, "noise_5db", seed=len(samples)),
        "Both": lambda samples: by_telephone(
            degrade(samples, RATE, "noise_5db", seed=len(samples))
        ),
        "Music, 10 dB": lambda samples: over_music(samples, 10),
        "Music, 5 dB": lambda samples: over_music(samples, 5),
    }
    print(f"| Speech kept (utterances kept whole), % | {' | '.join(conditions)} |")
    print("|---" * (len(conditions) + 1) + "|")
    corpora = {
        name: [read_audio(path, RATE) for path in spread(list(data.glob(pattern)), count)]
        for name, pattern in CORPORA.items()
    }
    corpora["One second of each"] = [loudest_second(x) for own in corpora.values() for x in own]
    for name, clean in corpora.items():
        cells = [speech_kept(detector, clean, map(each, clean)) for each in conditions.values()]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def line_sounds():
    time, random = np.arange(60 * RATE) / RATE, np.random.default_rng(1)

    def tones(*pitches):
        return sum(np.sin(2 * np.pi * hz * time) for hz in pitches)

    key = (time * 5).astype(int)
    keys = (random.choice(hz, 300)[key] for hz in ([697, 770, 852, 941], [1209, 1336, 1477]))
    sounds = {
        "Hiss": random.normal(size=len(time)),
        "Hum": tones(50, 100, 150, 250, 350),
        "Ringing": tones(440, 480) * (time % 6 < 2),
        "Busy tone": tones(480, 620) * (time % 1 < 0.5),
        "DTMF": tones(*keys) * (time % 0.2 < 0.1),
    }
    floor = random.normal(0, 3e-4, len(time))
    return {name: (0.03 * sound + floor).astype(np.float32) for name, sound in sounds.items()}


def print_other_sounds(detector, sounds):
    print("\n| Sound | Kept, % | By telephone | Calls of 5 s taken for speech | By telephone |")
    print("|---" * 5 + "|")
    for name, sound in sounds.items():
        both = sound, by_telephone(sound)
        cells = [f"{100 * len(detector.heard(each, RATE)) / len(each):.1f}" for each in both]
        for each in both:
            calls = each[: len(each) // (5 * RATE) * 5 * RATE].reshape(-1, 5 * RATE)
            cells.append(f"{sum(bool(detector.spans(c, RATE)) for c in calls)} of {len(calls)}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def print_cost(detector, data):
    model = data / "models/campplus.onnx"
    network = Network(model.read_bytes(), frontend_of(str(model)))
    paths = spread(list(data.glob(CORPORA["LibriSpeech dev and test"])), 12)
    clips = [Clip.of_recording(Recording(path)) for path in paths]
    audio = [read_audio(path, RATE) for path in paths]
    detecting, extracting = best_seconds(
        lambda: [detector.heard(samples, RATE) for samples in audio],
        lambda: list(embed_clips(clips, network, AllAudio())),
        rounds=2,
    )
    print("\n| Measure | Result | Target |\n|---|---|---|")
    print(f"| Detection: time over extraction's | {detecting / extracting:.3f} | at most 0.1 |")
    print(f"| Detection: times real time | {sum(map(len, audio)) / RATE / detecting:,.0f} | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--speech", default="auto", help="or Silero's model")
    parser.add_argument("--files", type=int, default=60, help="of each corpus")
    given = parser.parse_args()
    listener = open_detector(given.speech)
    recorded = {
        name.title(): read_audio(given.data / f"sounds/{name}.opus", RATE)
        for name in ("boiler", *MUSIC)
    }
    print_speech(listener, given.data, [recorded[name.title()] for name in MUSIC], given.files)
    print_other_sounds(listener, line_sounds() | recorded)
    print_cost(listener, given.data)
