"""Bundles on real calls, over several draws of speakers.

real_calls.py watchlist DATA WORK [REPEATS]
                                     calls unlike the benchmark's, by the README's commands
real_calls.py samples DATA [DRAWS]   verification with 1, 3 and 10 samples
real_calls.py retune DATA [DRAWS]    a clean bundle on telephone calls
real_calls.py checks DATA [DRAWS]    refusals, recognised voices and drift
real_calls.py speed SOURCE           `identify` on a vector, against the src/ of version 0.1.0

DATA has LibriSpeech/, sounds/, models/campplus.onnx, embeddings/ and mixed/. WORK keeps the
results, the bundles and the calls' vectors, so a second run extracts nothing. REPEATS deals the
benchmark's speakers anew.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import soxr
import yaml
from real_vectors import checks, retune, samples

from scorenorm import Recogniser, Recording, ScorenormError, read_audio
from scorenorm.audio.degradations import degrade
from scorenorm.audio.speech import DETECTORS
from scorenorm.models.neural.clips import embed_recording
from scorenorm.models.neural.extractors import Network
from scorenorm.models.neural.frontends import frontend_of
from scorenorm.recogniser.enrolment import RefusedError
from scorenorm.recogniser.file import load_bundle

RATE, CALL_SECONDS = 16000, 6
BENCHMARKED, FILES = 60, 4  # speakers, and files from each of two of their chapters
OUTSIDERS, NEWCOMERS, DRAWS = 50, 10, 20
CONDITIONS = ("clean", "telephone", "mostly silent", "music first", "boiler", "gsm")


def scorenorm(*arguments):
    subprocess.run([sys.executable, "-m", "scorenorm", *map(str, arguments)], check=True)


def speakers_of(data):
    """In a seeded order, each speaker's files in their two fullest chapters."""
    found = {}
    for speaker in sorted(data.glob("LibriSpeech/[dt]e[vs]*/*/")):
        chapters = sorted((sorted(each.glob("*.opus")) for each in speaker.iterdir()), key=len)
        if len(chapters) > 1 and len(chapters[-2]) > 1:
            found[speaker.name] = chapters[-2:]
    return {name: found[name] for name in np.random.default_rng(0).permutation(sorted(found))}


def in_condition(speech, condition, sounds, rng):
    if condition == "telephone":
        narrow = degrade(speech, RATE, "telephone", seed=0)
        return Recording(soxr.resample(narrow, RATE, 8000), rate=8000)
    if condition == "gsm":
        speech = degrade(speech, RATE, "gsm", seed=0)
    elif condition == "mostly silent":
        line, start = np.float32(rng.normal(0, 1e-3, 30 * RATE)), rng.integers(20 * RATE)
        line[start : start + len(speech)] += speech
        speech = line
    elif condition != "clean":
        name = "boiler" if condition == "boiler" else rng.choice(["celesta", "jazz", "strings"])
        length = len(speech) if condition == "boiler" else 15 * RATE
        sound = np.resize(np.roll(sounds[name], rng.integers(len(sounds[name]))), length)
        sound *= speech.std() / sound.std()
        speech = speech + sound / 10**0.5 if condition == "boiler" else np.append(sound, speech)
    return Recording(speech, rate=RATE)


def extract_calls(data, work, speakers):
    """Two calls to enrol on, and two from another chapter. NaN where a call is refused."""
    sounds = {path.stem: read_audio(path, RATE) for path in data.glob("sounds/*.opus")}
    model, rng = data / "models/campplus.onnx", np.random.default_rng(1)
    network = Network(model.read_bytes(), frontend_of(str(model)))
    calls = {condition: [] for condition in CONDITIONS}
    for path in (file for chapters in speakers for files in chapters for file in files[:2]):
        speech = read_audio(path, RATE, end=CALL_SECONDS)
        for condition, own in calls.items():
            call = in_condition(speech, condition, sounds, rng)
            try:
                own.append(np.append(*embed_recording(call, network, DETECTORS["auto"], RATE)))
            except ScorenormError:
                own.append(np.nan)
    tables = {name: np.array(np.broadcast_arrays(*own)) for name, own in calls.items()}
    np.savez(work / "calls.npz", **{n: v.reshape(len(speakers), 4, -1) for n, v in tables.items()})


def prepare(data, work):
    speakers = speakers_of(data)
    if not (work / "calls.npz").exists():
        extract_calls(data, work, list(speakers.values())[BENCHMARKED:][:OUTSIDERS])
    if (work / "results/recommendation.csv").exists():
        return
    for name in list(speakers)[:BENCHMARKED]:
        for file in (file for files in speakers[name] for file in files[:FILES]):
            link = work / "recordings" / name / file.parent.name / file.name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(file)
    audio = "--audio", work / "recordings", "--model", data / "models/campplus.onnx"
    scorenorm("compare", "--open-set", *audio, "--results", work / "results")


def rates(bundle, calls, rng):
    """Per cent of strangers accepted, of the newcomers' calls found, refusals and warnings."""
    recogniser, order = Recogniser(bundle), rng.permutation(len(calls))
    heard = {f"new{p}": calls[p, :2][~np.isnan(calls[p, :2, 0])] for p in order[:NEWCOMERS]}
    heard = {name: own for name, own in heard.items() if len(own)}
    details = {name: {"duration": own[:, -1].sum()} for name, own in heard.items()}
    while True:
        try:
            recogniser.enrol_all({name: own[:, :-1] for name, own in heard.items()}, details)
            break
        except RefusedError as error:
            del heard[error.speaker]

    def accepted(own):
        own = own.reshape(-1, own.shape[-1])
        matches = recogniser.identify_all(own[:, :-1], [{"duration": each} for each in own[:, -1]])
        return [m.speaker if getattr(m, "accepted", False) else "" for m in matches]

    found = np.array(accepted(calls[order[:NEWCOMERS], 2:]))
    names = np.repeat([f"new{person}" for person in order[:NEWCOMERS]], 2)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        alarms = np.array(accepted(calls[order[NEWCOMERS:]])) != ""
    warned = any("retune" in str(each.message) for each in caught)
    return 100 * np.array(
        [alarms.mean(), (found == names).mean(), 1 - len(heard) / NEWCOMERS, warned]
    )


def watchlist(data, work, repeats=1):
    (work := Path(work).resolve()).mkdir(parents=True, exist_ok=True)
    prepare(data, work)
    if (repeats := int(repeats)) > 1:
        config = yaml.safe_load((work / "results/store/compare.yaml").read_text())
        config["experiments"]["compare"]["repeats"] = repeats
        (work / "repeats.yaml").write_text(yaml.safe_dump(config))
        scorenorm("run", work / "repeats.yaml")
    figures, rng = {condition: [] for condition in CONDITIONS}, np.random.default_rng(2)
    for repeat in range(repeats):
        path = work / f"watchlist{repeat}.npz"
        if not path.exists():
            scorenorm("bundle", work / "results", "compare", "--repeat", repeat, "-o", path)
        bundle = load_bundle(path)
        for condition, calls in np.load(work / "calls.npz").items():
            figures[condition] += [rates(bundle, calls, rng) for _ in range(DRAWS)]
    print("Per cent. Targets: at most 2 of false alarms, and at least 70 found.\n")
    print("| Calls | False alarms | In the worst draw | Found | Refused | Drift warnings |")
    print("|---" * 6 + "|")
    for condition, own in figures.items():
        (alarms, found, refused, warned), worst = np.mean(own, axis=0), np.max(own, axis=0)[0]
        cells = (f"{each:.1f}" for each in (alarms, worst, found, refused, warned))
        print("", condition, *cells, "", sep=" | ")


def speed(release):
    """On the release's own small bundles, where a call's overhead counts most."""
    root = Path(__file__).resolve().parents[1]
    print("| Bundle | 0.1.0, µs | Now | Ratio (target: at most 1.2) |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        shutil.unpack_archive(root / "tests/release/bundles.tar.xz", folder)
        for name in "cosine", "wccn_fused":
            command = [sys.executable, "-W", "ignore", "-c", TIMED, f"{folder}/{name}.npz"]
            turns = [os.environ | {"PYTHONPATH": str(src)} for src in (release, root / "src")] * 3
            times = [float(subprocess.check_output(command, env=env)) for env in turns]
            old, new = min(times[::2]), min(times[1::2])
            print(f"| {name} | {old:.0f} | {new:.0f} | {new / old:.2f} |")


TIMED = """
import sys, time, timeit, numpy, scorenorm
recogniser = scorenorm.Recogniser.load(sys.argv[1])
first, call = numpy.random.default_rng(0).normal(size=(2, 16))
recogniser.enrol("ann", [first], duration=4)
identify = lambda: recogniser.identify(call, duration=4)
print(1e4 * min(timeit.repeat(identify, timer=time.process_time, repeat=10, number=100)))
"""

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (watchlist, samples, retune, checks, speed)}
    parts[sys.argv[1]](Path(sys.argv[2]).resolve(), *sys.argv[3:])
