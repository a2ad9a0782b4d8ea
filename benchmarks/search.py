"""A search of programmes that are assembled from LibriSpeech, with music between some turns.

search.py DATA WORK accuracy    recall, precision and strangers' voices named, in three conditions
search.py DATA WORK strangers   strangers' voices named, by how long they speak
search.py DATA WORK calls       `identify` and `verify` on calls with one voice and with several
search.py DATA WORK speed       CPU time against bare inference, and by length
search.py DATA WORK gmm         `task: search` with paper A's GMMs, on the test speakers
search.py DATA WORK memory      peak memory and CPU time, from ten minutes to ten hours

DATA has LibriSpeech/, sounds/ and models/campplus.onnx. WORK keeps the bundle, which is benchmarked
on the dev speakers. Those are then replaced by 30 of the test speakers, and the other test speakers
are the strangers.
"""

import measure  # noqa: F401

# isort: split
import os
import subprocess
import sys
import time
import warnings
from functools import cache
from itertools import accumulate, islice
from pathlib import Path

import numpy as np
import soundfile
import soxr
import yaml

from scorenorm import Recogniser, Recording, read_audio
from scorenorm.audio.degradations import degrade
from scorenorm.corpora.manifest import Utterance
from scorenorm.metrics.search import FIGURES, Aligned, interval_columns, summarise_search
from scorenorm.models.neural.extractors import Network
from scorenorm.models.neural.frontends import frontend_of
from scorenorm.protocols.programmes import assembled
from scorenorm.protocols.segments import Segment

RATE, ENROLLED, ENROL_SECONDS, PROGRAMMES = 16000, 30, 30, 30
MUSIC_CHANCE, MUSIC_SECONDS, BACKGROUND_DB = 0.25, (3, 8), 10
CONDITIONS = ("clean", "telephone", "over music")


def scorenorm(*arguments):
    subprocess.run([sys.executable, "-m", "scorenorm", *map(str, arguments)], check=True)


def speakers_of(data, subsets, count):
    """The enrolments of `count` speakers, on their fullest chapter, and all other speech."""
    folders = sorted(data.glob(f"LibriSpeech/{subsets}/*/"))
    enrolments, tests = [], []
    for folder in np.random.default_rng(0).permutation(folders):
        chapters = sorted((rows_of(each) for each in sorted(folder.iterdir())), key=len)
        if len(chapters) > 1 and len(enrolments) < count:
            rows = chapters.pop()
            files = 1 + sum(total < ENROL_SECONDS for total in accumulate(r.end for r in rows))
            enrolments.append(Segment.of(folder.name, rows[:files]))
        tests.append(Segment.of(folder.name, [row for rows in chapters for row in rows]))
    return enrolments, tests


def rows_of(chapter):
    names = chapter.parent.name, chapter.name
    return [
        Utterance(path.stem, *names, str(path), end=soundfile.info(path).duration)
        for path in sorted(chapter.glob("*.opus"))
    ]


def samples_of(pieces):
    return np.concatenate([read_audio(row.path, RATE, start=a, end=b) for row, a, b in pieces])


def excerpt(music, length, level, rng):
    piece = music[rng.integers(len(music))]
    piece = np.resize(np.roll(piece, rng.integers(len(piece))), length)
    return piece * np.float32(level / piece.std())


def programmes(enrolments, tests, count, music):
    """Each one's samples, and each speaker's turns. Turns follow each other without a pause."""
    rng = np.random.default_rng(1)
    for turns in assembled(enrolments, tests, count, "benchmark"):
        parts, reference = [], {}
        for turn in turns:
            start, speech = sum(map(len, parts)) / RATE, samples_of(turn)
            span = start, start + len(speech) / RATE
            reference.setdefault(turn[0].utterance.speaker, []).append(span)
            parts.append(speech)
            if rng.random() < MUSIC_CHANCE:
                length = round(rng.uniform(*MUSIC_SECONDS) * RATE)
                parts.append(excerpt(music, length, speech.std(), rng))
        yield np.concatenate(parts), reference


def in_condition(samples, condition, music, rng):
    if condition == "telephone":
        narrow = soxr.resample(degrade(samples, RATE, "telephone", seed=0), RATE, 8000)
        return Recording(narrow, rate=8000)
    if condition == "over music":
        level = samples.std() / 10 ** (BACKGROUND_DB / 20)
        samples = samples + excerpt(music, len(samples), level, rng)
    return Recording(samples, rate=RATE)


def watchlist(data, work):
    if (path := work / "watchlist.npz").exists():
        return path
    conditions = ["telephone", "noise_5db", "reverb"]  # those of `scorenorm compare`
    corpus = {"format": "librispeech", "path": str(data / "LibriSpeech")}
    corpora = {"dev": ["dev-clean", "dev-other"], "train": ["train-clean-100"]}
    protocol = {"enrolled": 20, "unknown": 30, "cohort_speakers": 80}
    experiment = {
        "task": "open_set",
        "corpus": "dev",
        "world": "train",
        "protocol": protocol | {"enrol_seconds": ENROL_SECONDS, "test_seconds": 50},
        "systems": {"neural": {"type": "neural", "model": str(data / "models/campplus.onnx")}},
        "stress": conditions,
        "augment": conditions,
        "stress_seconds": 20,
    }
    config = {
        "results": str(work / "results"),
        "corpora": {name: corpus | {"subsets": subsets} for name, subsets in corpora.items()},
        "experiments": {"watch": experiment},
    }
    work.mkdir(parents=True, exist_ok=True)
    if not (work / "results/eer.csv").exists():
        (work / "config.yaml").write_text(yaml.safe_dump(config))
        scorenorm("run", work / "config.yaml")
    scorenorm("bundle", work / "results", "watch", "-o", work / "dev.npz")
    recogniser = Recogniser.load(work / "dev.npz")
    benchmarked, (enrolments, _) = recogniser.speakers, speakers_of(data, "test-*", ENROLLED)
    recogniser.enrol_all({name: [p.utterance.path for p in own] for name, own in enrolments})
    for name in benchmarked:
        recogniser.remove(name)
    recogniser.save(path)
    return path


@cache
def music_of(data):
    return [read_audio(data / f"sounds/{n}.opus", RATE) for n in ("celesta", "jazz", "strings")]


def aligned(turns, reference, seconds):
    voices = {turn.voice: turn.speaker if turn.accepted else None for turn in turns}
    spans = [[(turn.start, turn.end) for turn in turns if turn.voice == v] for v in voices]
    return Aligned.of(reference, spans, seconds), list(voices.values())


def summary(found, enrolled):
    names = [name for _, own in found for name in own]
    row = summarise_search([each for each, _ in found], names, enrolled)
    cells = []
    for figure in FIGURES:
        low, high = (row[column] for column in interval_columns(figure))
        if row[figure] is not None:
            span = "" if low is None else f" ({low:.1f} to {high:.1f})"
            cells.append(f"{figure} {row[figure]:.1f}{span}")
    owners = [voice.owner for each, _ in found for voice in each.voices]
    strangers = sum(owner not in ("", *enrolled) for owner in owners)
    return f"{', '.join(cells)}; {strangers} strangers' voices"


def accuracy(data, work):
    recogniser, music = Recogniser.load(watchlist(data, work)), music_of(data)
    shows = list(programmes(*speakers_of(data, "test-*", ENROLLED), PROGRAMMES, music))
    print(recogniser.method, recogniser.cohort_size, "with threshold", recogniser.threshold)
    for condition in CONDITIONS:
        found, rng = [], np.random.default_rng(2)
        for samples, reference in shows:
            turns = recogniser.search(in_condition(samples, condition, music, rng))
            found.append(aligned(turns, reference, len(samples) / RATE))
        print(f"{condition}: {summary(found, recogniser.speakers)}", flush=True)


def strangers(data, work):
    """Each speaks alone: for 30 s from one chapter, and more briefly from each."""
    recogniser = Recogniser.load(watchlist(data, work))
    found = {seconds: [] for seconds in (1, 2, 5, 30)}
    subsets = ("test-clean", "test-other", "train-clean-5")
    for folder in sorted(each for name in subsets for each in data.glob(f"LibriSpeech/{name}/*/")):
        for place, chapter in enumerate(sorted(folder.iterdir())):
            if folder.name in recogniser.speakers:
                break
            speech = samples_of(Segment.of("", rows_of(chapter)[: 3 if place else 7]).pieces)[RATE:]
            for seconds, own in found.items():
                if len(speech) >= seconds * RATE and (seconds < 10 or not place):
                    turns = recogniser.search(Recording(speech[: seconds * RATE], rate=RATE))
                    own.append(aligned(turns, {folder.name: [(0, seconds)]}, seconds))
                    speech = np.roll(speech, -seconds * RATE)
    for seconds, own in found.items():
        names = [name for _, each in own for name in each]
        print(f"{seconds} s: {sum(map(bool, names))} of {len(names)} voices named", flush=True)


def calls(data, work):
    recogniser, rng = Recogniser.load(watchlist(data, work)), np.random.default_rng(3)
    speech = {
        name: samples_of(own[:5])[: 15 * RATE]
        for name, own in speakers_of(data, "test-*", ENROLLED)[1]
    }
    others = [own[: 5 * RATE] for name, own in speech.items() if name not in recogniser.speakers]
    counts = {}

    def count(kind, outcome):
        counts.setdefault(kind, []).append(bool(outcome))

    def several(samples):
        call = Recording(samples, rate=RATE)
        return recogniser.verify(recogniser.speakers[0], call).several_voices

    for name, own in speech.items():
        count("one voice for 15 s is taken for several", several(own))
        if name not in recogniser.speakers:
            continue
        crowd, clip = [others[i] for i in rng.permutation(len(others))[:4]], own[: 5 * RATE]
        count("two voices of 5 s are taken for several", several(np.append(clip, crowd[0])))
        for kind, samples in {
            "5 s alone are found": clip,
            "5 s among four strangers are found": np.concatenate([*crowd[:2], clip, *crowd[2:]]),
            "one side of a stereo call is found": np.stack([crowd[0], clip], axis=1),
        }.items():
            match = recogniser.identify(Recording(samples, rate=RATE))
            count(kind, match.accepted and match.speaker == name)
        match = recogniser.identify(Recording(np.concatenate(crowd), rate=RATE))
        count("four strangers are accepted", match.accepted)
    for kind, outcomes in counts.items():
        print(f"{kind}: {sum(outcomes)} of {len(outcomes)}", flush=True)


def speed(data, work):
    path, model = watchlist(data, work), data / "models/campplus.onnx"
    shows = programmes(*speakers_of(data, "test-*", ENROLLED), PROGRAMMES, music_of(data))
    samples = np.concatenate([each for each, _ in islice(shows, 7)])
    minutes = [work / f"minute{number}.flac" for number in range(10)]
    for file, part in zip(minutes, np.split(samples[: 600 * RATE], 10), strict=True):
        soundfile.write(file, part, RATE)
    soundfile.write(whole := work / "whole.flac", samples[: 600 * RATE], RATE)
    recogniser = Recogniser.load(path)
    network = Network(model.read_bytes(), frontend_of(str(model)))

    def bare(file):
        for part in soundfile.blocks(file, 10 * RATE, dtype="float32"):
            network(part)

    def seconds(work, *files):
        started = time.process_time()
        for file in files:
            work(file)
        return (time.process_time() - started) / len(files)

    recogniser.search(minutes[0])  # for its imports
    once, short = seconds(bare, whole), seconds(recogniser.search, *minutes)
    long = seconds(recogniser.search, whole)
    print(f"One of ten minutes: {short:.2f} s, {10 * short / once:.2f} times bare inference")
    print(f"All ten: {long:.1f} s, {long / once:.2f} times bare, {long / short:.1f} times a minute")


def gmm(data, work):
    """Returns its bundle."""
    if (path := work / "gmm.npz").exists():
        return path
    corpus = {"format": "librispeech", "path": str(data / "LibriSpeech")}
    corpora = {"test": ["test-clean", "test-other"], "train": ["train-clean-5"]}
    protocol = {"enrolled": ENROLLED, "enrol_seconds": 60, "test_seconds": 60, "segment_seconds": 5}
    experiment = {"task": "search", "corpus": "test", "world": "train", "protocol": protocol}
    experiment |= {"systems": {"gmm": {"type": "gmm", "components": 32, "world_components": 64}}}
    config = {
        "results": str(work / "gmm"),
        "corpora": {name: corpus | {"subsets": subsets} for name, subsets in corpora.items()},
        "experiments": {"gmm": experiment | {"methods": ["none", "ucn"], "cohort_sizes": [5]}},
        "shards": 1,
    }
    work.mkdir(parents=True, exist_ok=True)
    (work / "gmm.yaml").write_text(yaml.safe_dump(config))
    scorenorm("run", work / "gmm.yaml")
    print((work / "gmm/tables/gmm.search.md").read_text(), flush=True)
    scorenorm("bundle", work / "gmm", "gmm", "-o", path)
    return path


def memory(data, work):
    """With the GMMs, since ten hours take them a minute or two."""
    shows = programmes(*speakers_of(data, "test-*", ENROLLED), PROGRAMMES, music_of(data))
    samples = np.concatenate([each for each, _ in islice(shows, 7)])[: 600 * RATE]
    command = [sys.executable, "-m", "scorenorm", "search", gmm(data, work), work / "long.wav"]
    for repeats in (1, 6, 60):
        with soundfile.SoundFile(work / "long.wav", "w", RATE, 1) as file:
            for _ in range(repeats):
                file.write(samples)
        _, status, used = os.wait4(subprocess.Popen([*command, "-o", os.devnull]).pid, 0)
        assert not status
        seconds = used.ru_utime + used.ru_stime
        print(
            f"{10 * repeats} minutes: {used.ru_maxrss / 1024:.0f} MB, {seconds:.1f} s", flush=True
        )
    (work / "long.wav").unlink()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (accuracy, strangers, calls, speed, gmm, memory)}
    for name in sys.argv[3:]:
        parts[name](Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
