"""Small synthetic corpora and embeddings for fixtures. Each builder writes into `folder`."""

import csv
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import kaldiio
import numpy as np
import soundfile

from scorenorm.corpora.synthetic.channel import CLEAN
from scorenorm.corpora.synthetic.generate import generate
from scorenorm.corpora.synthetic.speakers import Speaker
from scorenorm.corpora.synthetic.tract import RATE
from scorenorm.corpora.synthetic.words import everyday_words
from scorenorm.pipeline.config.corpus import GeneratedCorpus

TINY = {
    "stm": {"speakers": 6, "sessions": 2, "seconds": 8},
    "yoho": {
        "speakers": 6,
        "enrol_sessions": 1,
        "enrol_utterances": 6,
        "test_sessions": 2,
        "test_utterances": 2,
    },
    "timit": {"speakers": 6, "sentences": 8},
}


def synthetic_corpus(folder, layout, *, name=None, seed=0, shard=0, shards=1, **sizes):
    """A corpus in the layout `stm`, `yoho` or `timit`; `sizes` overrule TINY. Returns `folder`."""
    recipe = GeneratedCorpus(format="synthetic", layout=layout, **TINY[layout] | sizes).recipe()
    generate(folder, name=name or layout, seed=seed, shard=shard, shards=shards, **recipe)
    return folder


def csv_corpus(folder, *, name="table", seed=0, speakers=6, sessions=2, utterances=2, words=8):
    """WAV files, of about a second for three words. Returns the path of their table."""
    rows = [("id", "path", "speaker", "gender", "session", "text")]
    for number in range(1, speakers + 1):
        speaker = Speaker(name, seed, number)
        script = everyday_words(speaker.rng("script"))
        (folder / speaker.id).mkdir(parents=True, exist_ok=True)
        for day in (f"day{n + 1}" for n in range(sessions)):
            session = speaker.session(day, CLEAN)
            for take in range(utterances):
                said, path = list(islice(script, words)), f"{speaker.id}/{day}_{take}.wav"
                soundfile.write(folder / path, session.record(said).samples, RATE)
                row_id = f"{speaker.id}_{day}_{take}"
                rows.append((row_id, path, speaker.id, speaker.gender, day, " ".join(said)))
    with (folder / "corpus.csv").open("w", newline="") as table:
        csv.writer(table).writerows(rows)
    return folder / "corpus.csv"


class Embeddings(NamedTuple):
    vectors: Path
    cohort: Path
    trials: Path
    utt2spk: Path
    cohort_utt2spk: Path


def embeddings(folder, *, seed=0, speakers=20, utterances=5, cohort_speakers=30, dimensions=32):
    """Kaldi files in which each speaker's first vector meets everyone's other vectors.

    Ids are like `eval003-1` and `cohort012-0`; a cohort speaker has two vectors. Every vector has
    its own share of one common direction, a bias that normalisation can remove.
    """
    folder.mkdir(parents=True, exist_ok=True)
    names = ("eval.ark", "cohort.ark", "trials.txt", "utt2spk", "cohort_utt2spk")
    files = Embeddings(*(folder / name for name in names))
    rng = np.random.default_rng(seed)
    common = rng.normal(size=dimensions)

    def write(group, count, each, ark, utt2spk):
        vectors, owners = {}, {}
        for number, centre in enumerate(rng.normal(size=(count, dimensions))):
            for take in range(each):
                key = f"{group}{number:03d}-{take}"
                vector = centre + rng.normal(size=dimensions) + rng.uniform(0, 1.5) * common
                vectors[key], owners[key] = vector.astype(np.float32), f"{group}{number:03d}"
        kaldiio.save_ark(str(ark), vectors)
        utt2spk.write_text("".join(f"{key} {owner}\n" for key, owner in owners.items()))
        return owners

    owners = write("eval", speakers, utterances, files.vectors, files.utt2spk)
    write("cohort", cohort_speakers, 2, files.cohort, files.cohort_utt2spk)
    models = [key for key in owners if key.endswith("-0")]
    files.trials.write_text(
        "".join(
            f"{model} {test} {'target' if owners[model] == owner else 'nontarget'}\n"
            for model in models
            for test, owner in owners.items()
            if not test.endswith("-0")
        )
    )
    return files
