"""Every open-set method at every cohort size, against the scoring that feeds them.

The sizes are the paper's: 68 models of 32 Gaussians, a world of 2,048, and 125 speakers with nine
tests of 600 frames each. The frames and models are synthetic.
"""

from measure import best_seconds

# isort: split
import tempfile
from pathlib import Path

import numpy as np

from scorenorm.models.gmm import Gmm, score_gmms
from scorenorm.pipeline.stages.normalise import normalise
from scorenorm.scores import Decisions, RawScores
from scorenorm.store.artifact import Artifact, write_artifact

MODELS, TESTS, FRAMES, DIMENSIONS = 68, 1125, 600, 40
random = np.random.default_rng(0)


def mixture(count):
    means = random.normal(0, 0.6, (count, DIMENSIONS))
    return Gmm(np.full(count, 1 / count), means, np.ones_like(means))


models, world = [mixture(32) for _ in range(MODELS)], mixture(2048)
tests = list(random.standard_normal((TESTS, FRAMES, DIMENSIONS), dtype=np.float32))


def score(folder):
    watchlist = score_gmms(models, tests).T
    winners = watchlist.argmax(axis=1)
    decisions = Decisions(winners, np.arange(TESTS), np.zeros(TESTS, int), watchlist.max(axis=1))
    closeness = random.normal(size=(MODELS, MODELS))
    with write_artifact(folder / "raw.npz") as out:
        RawScores(decisions, watchlist, closeness, score_gmms([world], tests)[0]).save(out)


def sweep(folder):
    for method in ("none", "wmn", "cn", "ucn", "tnorm"):
        with write_artifact(folder / f"{method}.npz") as out:
            raw = Artifact(folder / "raw.npz")
            normalise(out, raw=raw, task="open_set", methods=[method], sizes="all")


with tempfile.TemporaryDirectory() as name:
    scoring, sweeping = best_seconds(lambda: score(Path(name)), lambda: sweep(Path(name)), rounds=1)
print("| Measure | Ratio | Target |\n|---|---|---|")
print(f"| Five methods at K = 1 to 67, to scoring | {sweeping / scoring:.3f} | under 0.1 |")
