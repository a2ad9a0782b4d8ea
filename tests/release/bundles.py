"""One small bundle of each system, and a program that uses a bundle as docs/service.md shows.

The release runs this file too, in remake.py, so it calls only the public API and the synthesiser.
A change to it needs bundles.tar.xz to be remade.
"""

from itertools import combinations
from pathlib import Path

import numpy as np

from scorenorm import Recogniser

from networks import filterbank_model
from release.runs import draw_vectors, speaker_of, write_lines, write_trials, write_vectors
from voices import spoken, write

# The experiment, system and method of each bundle.
OF_VECTORS = {
    "cosine": ("watch", "cosine", "asnorm2"),
    "wccn_fused": ("watch", "wccn", "fused"),
    "plda_qmf": ("pairs", "plda", "qmf"),
    "fusion": ("pairs", "both", "fused"),
}
OF_AUDIO = {
    "gmm": ("watch", "gmm", "ztnorm"),
    "gmm_map": ("pairs", "map", "asnorm1"),
    "neural": ("watch", "neural", "snorm"),
}
ROWS = OF_VECTORS | OF_AUDIO


def vector_study():
    vectors, others = draw_vectors("s", 24, 4, seed=11), draw_vectors("c", 20, 3, seed=12)
    rows = [
        (name, speaker_of(name), 2 + row % 7, 3 * (row % 5)) for row, name in enumerate(vectors)
    ]
    gallery = [name for name in vectors if name < "s12" and name.endswith("-0")]
    np.save("mean.npy", np.full(16, 0.25, np.float32))

    def utt2spk(path, names):
        return write_lines(path, [(name, speaker_of(name)) for name in names])

    cosine = {"type": "embeddings", "vectors": write_vectors("vectors", vectors)}
    cosine["cohort"] = write_vectors("others", others)
    trained = cosine | {"train": "others.npz", "train_speakers": utt2spk("others", others)}
    cosine["mean"] = "mean.npy"
    shared = {"cohort_sizes": [8], "bootstrap_draws": 0, "false_alarm_rate": 0.1}
    shared["speakers"] = write_lines("speakers", [("id", "speaker", "duration", "snr"), *rows])
    watch = {
        "task": "open_set",
        "gallery": utt2spk("gallery", gallery),
        "probes": utt2spk("probes", [name for name in vectors if name not in gallery]),
        "systems": {"cosine": cosine, "wccn": trained | {"backend": "wccn"}},
        "methods": ["none", "tnorm", "asnorm2", "fused"],
    }
    pairs = {
        "task": "verification",
        "trials": write_trials("trials", combinations([n for n in vectors if n[-1] < "2"], 2)),
        "quality": ["snr"],
        "systems": {
            "cosine": cosine,
            "plda": trained | {"backend": "plda", "lda_dim": 8},
            "both": {"type": "fusion", "of": ["cosine", "plda"]},
        },
        "methods": ["none", "qmf", "fused"],
    }
    return {"experiments": {"watch": shared | watch, "pairs": shared | pairs}}


def write_takes(folder, speakers, takes):
    """Files `FOLDER/FOLDER0/0/take.wav`, of a second of speech each."""
    return [
        write(Path(folder, name, str(take), "take.wav"), spoken(name, take, 1))
        for name in (f"{folder}{number}" for number in range(speakers))
        for take in range(takes)
    ]


def audio_study():
    write_takes("speech", 6, 2)
    write_takes("world", 8, 2)
    small = {"world_components": 4}
    shared = {"corpus": "speech", "world": "world", "cohort_sizes": [3], "bootstrap_draws": 0}
    shared["protocol"] = {"enrolled": 4, "unknown": 2, "cohort_speakers": 4}
    neural = {"type": "neural", "model": filterbank_model("tiny.onnx")}
    watch = {"task": "open_set", "methods": ["none", "snorm", "ztnorm"]}
    watch["systems"] = {"gmm": {"type": "gmm", "components": 2} | small, "neural": neural}
    pairs = {"task": "verification", "methods": ["none", "asnorm1"]}
    pairs["systems"] = {"map": {"type": "gmm_map"} | small}
    return {
        "shards": 1,
        "corpora": {name: {"format": "folders", "path": name} for name in ("speech", "world")},
        "experiments": {"watch": shared | watch, "pairs": shared | pairs},
    }


def use(path):
    """Score new calls, enrol a newcomer, save, and remove a speaker. Gives each step's figures."""
    name = Path(path).stem
    if name in OF_AUDIO:
        samples = write_takes("new", 2, 2)
    else:
        samples = list(draw_vectors("n", 2, 2, seed=16).values())
    details = {"duration": 4} if ROWS[name][2] in ("qmf", "fused") else {}
    details |= {"snr": 6} if details and ROWS[name][0] == "pairs" else {}

    def figures(recogniser):
        claimed = recogniser.speakers[0], recogniser.speakers[-1]
        found = [recogniser.verify(who, call, **details) for who in claimed for call in samples[1:]]
        if ROWS[name][0] == "watch":
            found += [recogniser.identify(call, **details) for call in samples[1:]]
        return {
            "speakers": recogniser.speakers,
            "threshold": recogniser.threshold,
            **{field: [getattr(match, field) for match in found] for field in found[0]._fields[:4]},
        }

    recogniser = Recogniser.load(path)
    steps = {"loaded": figures(recogniser)}
    recogniser.enrol("newcomer", samples[:1], **details)
    recogniser.save("edited.npz")
    steps["enrolled"] = figures(recogniser := Recogniser.load("edited.npz"))
    recogniser.remove(recogniser.speakers[0])
    return steps | {"removed": figures(recogniser)}
