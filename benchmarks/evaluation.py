"""Time and memory of `evaluate` at CN-Celeb's 3.5 million trials, on synthetic scores.

Usage: evaluation.py [ROWS]. Each row takes 28 MB of temporary disk.
"""

import measure  # noqa: F401  (one thread)  # isort: skip

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from scorenorm.norms.normalised import save_normalised
from scorenorm.pipeline.stages.evaluate import evaluate
from scorenorm.protocols.trials import Side, Trials
from scorenorm.scores import Decisions
from scorenorm.store.artifact import Artifact, write_artifact

MODELS, TESTS = 196, 17_777


def side(count, prefix):
    speakers = [f"s{i % MODELS}" for i in range(count)]
    genders = ["fm"[i % 2] for i in range(count)]
    return Side(
        [f"{prefix}{i}" for i in range(count)], speakers, genders, [""] * count, [0] * count
    )


def stored_run(folder, rows):
    rng = np.random.default_rng(0)
    model, test = np.divmod(np.arange(MODELS * TESTS), TESTS)
    trials = Trials(side(MODELS, "m"), side(TESTS, "t"), model, test, model == test % MODELS)
    raw = rng.normal(trials.target * rng.normal(3, 0.5, MODELS)[model])
    noise = rng.normal(0, 0.2, len(raw) + rows)
    by_size = ((size, raw + noise[size : size + len(raw)]) for size in range(1, rows + 1))
    savers = {
        "protocol": trials.save,
        "raw": Decisions.of_trials(trials, raw).save,
        "method": lambda out: save_normalised(out, "asnorm1", by_size),
    }
    for name, save in savers.items():
        with write_artifact(folder / name) as out:
            save(out)
    protocol, raw, method = (Artifact(folder / name) for name in savers)
    return {"protocol": protocol, "raw": raw, "methods": {"asnorm1": method}}


if __name__ == "__main__":
    rows = int(sys.argv[1]) if sys.argv[1:] else 200
    objective = {"name": "eer", "target_prior": 0.01, "false_alarm_rate": 0.01}
    costs = {"priors": [0.01], "effective_priors": [0.01]}
    with tempfile.TemporaryDirectory() as folder:
        run, started = stored_run(Path(folder), rows), time.process_time()
        with write_artifact(Path(folder, "evaluation")) as out:
            evaluate(
                out,
                run=run,
                tuning=None,
                tuned=None,
                objective=objective,
                costs=costs,
                replicates=1000,
                folds=5,
                seed=0,
            )
    seconds = time.process_time() - started
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print("| Trials | Rows | Seconds | Peak GB | Target |\n|---|---|---|---|---|")
    print(f"| {MODELS * TESTS:,} | {rows} | {seconds:.0f} | {gigabytes:.2f} | under 1.5 GB |")
