"""Small synthetic runs of every task, system and method.

Each function writes its seeded inputs to the working folder and returns a config. Nothing here
imports scorenorm, because the release runs the same configs in remake.py. A change to this file
needs the tables to be remade.
"""

from itertools import combinations, product
from pathlib import Path

import numpy as np

DIMENSIONS = 16
COHORT_METHODS = ["znorm", "tnorm", "snorm", "ztnorm", "tznorm", "cn", "ucn", "asnorm1", "asnorm2"]
SMALL = {"cohort_sizes": [3, 8], "bootstrap_draws": 200}
CONDITIONS = ("clean", "telephone")


def write_lines(path, rows):
    Path(path).write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    return path


def speaker_of(name):
    return name.split("-")[0]


def draw_vectors(prefix, speakers, takes, *, seed):
    random = np.random.RandomState(seed)  # numpy promises never to change this generator
    voices = random.normal(0.3, size=(speakers, DIMENSIONS))
    return {
        f"{prefix}{speaker:02}-{take}": np.float32(voice + random.normal(size=DIMENSIONS))
        for speaker, voice in enumerate(voices)
        for take in range(takes)
    }


def write_vectors(stem, vectors):
    np.savez(f"{stem}.npz", **vectors)
    return f"{stem}.npz"


def write_speakers(path, names):
    rows = [
        (name, speaker_of(name), "fm"[int(name[1:3]) % 2], CONDITIONS[row % 2], 2 + row % 7)
        for row, name in enumerate(names)
    ]
    return write_lines(path, [("id", "speaker", "gender", "condition", "duration"), *rows])


def write_trials(path, pairs):
    return write_lines(path, [(int(speaker_of(m) == speaker_of(t)), m, t) for m, t in pairs])


def write_scores(path, models, tests):
    def cosine(a, b):
        a, b = np.float64(a), np.float64(b)
        return f"{a @ b / np.sqrt((a @ a) * (b @ b)):.8f}"

    return write_lines(
        path, [(m, t, cosine(models[m], tests[t])) for m, t in product(models, tests)]
    )


def pairs_experiment(prefix, *, speakers, seed):
    """Verification of every pair of three utterances per speaker."""
    vectors = draw_vectors(prefix, speakers, 3, seed=seed)
    cohort = draw_vectors("c", 10, 2, seed=1)
    system = {
        "type": "embeddings",
        "vectors": write_vectors(prefix, vectors),
        "cohort": write_vectors("cohort", cohort),
    }
    return SMALL | {
        "task": "verification",
        "trials": write_trials(f"{prefix}.trials", combinations(vectors, 2)),
        "speakers": write_speakers(f"{prefix}.speakers", vectors),
        "systems": {"cosine": system},
    }


def embeddings():
    experiment = pairs_experiment("s", speakers=24, seed=2)
    return {"experiments": {"pairs": experiment | {"methods": ["none", *COHORT_METHODS, "fused"]}}}


def embeddings_open_set():
    """Also models of two utterances, a mean, and a cohort that is averaged and sampled."""
    vectors, cohort = draw_vectors("s", 36, 5, seed=3), draw_vectors("c", 24, 2, seed=4)
    models = sorted({speaker_of(name) for name in vectors})[:20]
    tests = [name for name in vectors if name[-1] > "1"]
    np.save("mean.npy", np.full(DIMENSIONS, 0.25, np.float32))
    members = [(name, speaker_of(name), CONDITIONS[int(name[1:3]) % 2]) for name in cohort]
    system = {
        "type": "embeddings",
        "vectors": write_vectors("vectors", vectors),
        "cohort": write_vectors("cohort", cohort),
        "cohort_speakers": write_lines("members", [("id", "speaker", "condition"), *members]),
        "cohort_sample": 20,
        "mean": "mean.npy",
    }
    experiment = SMALL | {
        "task": "open_set",
        "trials": write_trials("trials", product(models, tests)),
        "speakers": write_speakers("speakers", vectors),
        "enrolment": write_lines("enrolment", [(m, f"{m}-0", f"{m}-1") for m in models]),
        "systems": {"cosine": system},
        "methods": ["none", *COHORT_METHODS, "hnorm", "fused"],
    }
    return {"experiments": {"watch": experiment}}


def tuned():
    settings = {"methods": ["none", "snorm", "asnorm1", "fused"], "objective": "min_dcf"}
    settings |= {"target_prior": 0.05, "false_alarm_rate": 0.05}
    development = pairs_experiment("d", speakers=16, seed=5) | settings
    evaluation = pairs_experiment("e", speakers=16, seed=6) | settings | {"tune_on": "development"}
    return {"experiments": {"development": development, "evaluation": evaluation}}


def scores():
    vectors, cohort = draw_vectors("s", 30, 4, seed=7), draw_vectors("c", 8, 2, seed=8)
    models = {name: vectors[name] for name in list(vectors)[: 18 * 4 : 4]}
    tests = {name: vector for name, vector in vectors.items() if not name.endswith("-0")}
    system = {
        "type": "scores",
        "scores": write_scores("scores", models, tests),
        "model_cohort": write_scores("model_cohort", models, cohort),
        "test_cohort": write_scores("test_cohort", tests, cohort),
        "cohort_cohort": write_scores("cohort_cohort", cohort, cohort),
        "cohort_speakers": write_lines("members", [(name, speaker_of(name)) for name in cohort]),
    }
    shared = SMALL | {
        "trials": write_trials("trials", product(models, tests)),
        "speakers": write_speakers("speakers", vectors),
        "methods": ["none", *COHORT_METHODS, "fused"],
    }
    pairs = {"task": "verification", "systems": {"given": system}, "objective": "miss_at_fa"}
    closeness = {"model_model": write_scores("model_model", models, models)}
    watch = {"task": "open_set", "systems": {"given": system | closeness}}
    return {"experiments": {"pairs": shared | pairs, "watch": shared | watch}}


def _on_broadcasts(name, experiment):
    broadcasts = {"format": "synthetic", "layout": "stm"}
    return {
        "shards": 1,
        "corpora": {
            "news": broadcasts | {"speakers": 24, "sessions": 2, "seconds": 4},
            "archive": broadcasts | {"speakers": 22, "sessions": 1, "seconds": 4},
        },
        "experiments": {name: SMALL | {"corpus": "news", "world": "archive"} | experiment},
    }


def gmm_open_set():
    mixtures = {"world_components": 8, "condition_components": 2}
    experiment = {
        "task": "open_set",
        "protocol": {"enrolled": 12, "unknown": 12, "segment_seconds": 1, "cohort_speakers": 12},
        "systems": {
            "gmm": {"type": "gmm", "components": 2} | mixtures,
            "map": {"type": "gmm_map"} | mixtures,
        },
        "methods": ["none", "wmn", "hnorm", *COHORT_METHODS, "fused"],
    }
    return _on_broadcasts("watch", experiment)


def gmm_verification():
    """Also MFCCs and repeats."""
    mixtures = {"features": "mfcc", "world_components": 8}
    experiment = {
        "task": "verification",
        "protocol": {"enrolled": 16, "segment_seconds": 1, "cohort_speakers": 12},
        "systems": {
            "gmm": {"type": "gmm", "components": 2} | mixtures,
            "map": {"type": "gmm_map"} | mixtures,
        },
        "methods": ["none", "wmn", "tnorm", "asnorm2", "fused"],
        "repeats": 2,
    }
    return _on_broadcasts("pairs", experiment)


def prompted():
    locks = {"format": "synthetic", "layout": "yoho", "speakers": 18}
    locks |= {"enrol_sessions": 1, "enrol_utterances": 4, "test_sessions": 1, "test_utterances": 3}
    adaptations = ["mllr", "baum_welch", "map", "mllr_map"]
    levels = ["", "_phone", "_state"]
    experiment = SMALL | {
        "task": "prompted",
        "corpus": "locks",
        "world": "sentences",
        "protocol": {"enrol_utterances": 4, "cohort_speakers": 6},
        "systems": {"hmm": {"type": "hmm", "gaussians": 1, "adaptation": adaptations}},
        "methods": [
            *(method + level for method in ("none", "tnorm") for level in levels),
            *("none_all_frames", "fused"),
        ],
        "cohort_sizes": [3, 6],
    }
    sentences = {"format": "synthetic", "layout": "timit", "speakers": 10, "sentences": 4}
    corpora = {"locks": locks, "sentences": sentences}
    return {"shards": 1, "corpora": corpora, "experiments": {"prompts": experiment}}


def stored_folder():
    """The run behind format_1.tar.xz, with as few plots as possible."""
    experiment = pairs_experiment("s", speakers=12, seed=9)
    experiment |= {"methods": ["none", "asnorm1", "fused"], "cohort_sizes": [8]}
    return {"experiments": {"pairs": experiment}}


ON_VECTORS = (embeddings, embeddings_open_set, tuned, scores)
ON_SPEECH = (gmm_open_set, gmm_verification, prompted)
RUNS = {run.__name__: run for run in (*ON_VECTORS, *ON_SPEECH)}
