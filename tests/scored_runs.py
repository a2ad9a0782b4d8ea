"""Stored runs with made-up scores, for the tests of verdicts."""

import numpy as np

from scorenorm.evaluation.tables import Conclusion
from scorenorm.norms.normalised import save_normalised
from scorenorm.pipeline.stages.conclude import conclude
from scorenorm.pipeline.stages.evaluate import evaluate
from scorenorm.pipeline.stages.fuse import fuse
from scorenorm.pipeline.stages.tune import tune
from scorenorm.protocols.trials import Side, Trials
from scorenorm.scores import Decisions, RawScores
from scorenorm.store.artifact import Artifact, write_artifact

UNIT_COSTS = {"priors": [0.01], "effective_priors": [0.01]}


def stored(folder, save, **arguments):
    path = folder / f"{len(list(folder.iterdir()))}.npz"
    with write_artifact(path) as out:
        save(out, **arguments)
    return Artifact(path)


def side(speakers, each, prefix):
    owners = np.repeat(np.arange(speakers), each).tolist()
    return Side(
        ids=[f"{prefix}{owner}-{i}" for i, owner in enumerate(owners)],
        speakers=[f"{prefix}{owner}" for owner in owners],
        genders=["fm"[owner % 2] for owner in owners],
        conditions=[""] * len(owners),
        seconds=[0.0] * len(owners),
    )


def verification_trials(speakers=30, tests_each=10, prefix="s"):
    """Every model meets every test."""
    model, test = np.divmod(np.arange(speakers**2 * tests_each), speakers * tests_each)
    sides = side(speakers, 1, prefix), side(speakers, tests_each, prefix)
    return Trials(*sides, model, test, model == test // tests_each)


def open_set_trials(enrolled=20, unknown=20, tests_each=10, prefix="s"):
    test = np.arange(enrolled * tests_each)
    sides = side(enrolled, 1, prefix), side(enrolled + unknown, tests_each, prefix)
    return Trials(*sides, test // tests_each, test, np.ones(len(test), bool), open_set=True)


def stored_run(folder, trials, raw, methods):
    """`raw` is RawScores or the trials' scores. A method has scores, or scores by size."""
    if not isinstance(raw, RawScores):
        raw = RawScores(Decisions.of_trials(trials, raw))
    by_size = {name: s if isinstance(s, dict) else {None: s} for name, s in methods.items()}
    return {
        "protocol": stored(folder, trials.save),
        "raw": stored(folder, raw.save),
        "methods": {
            name: stored(folder, save_normalised, method=name, by_size=scores.items())
            for name, scores in by_size.items()
        },
    }


def fused(folder, run, tuning=None):
    inputs = {"systems": {"": run}, "tuning": tuning and {"": tuning}}
    return stored(folder, fuse, method="fused", **inputs, folds=5, seed=0)


def with_method(run, name, artifact):
    return run | {"methods": run["methods"] | {name: artifact}}


def tuned(folder, runs, tuning, objective):
    checks = {"outsiders": {}, "uses_cohort": True, "other_files": False}
    return stored(folder, tune, runs=runs, tunings=[tuning], objective=objective, **checks)


def concluded(folder, *runs, outlines=({},), task="verification", tuning=None, **goal):
    """The tables of an experiment. `outlines` holds what is particular to each run."""
    goal = {"name": "eer", "target_prior": 0.01, "false_alarm_rate": 0.01} | goal
    settings = {"tuning": tuning, "objective": goal, "replicates": 300, "folds": 5, "seed": 0}
    settings |= {"costs": UNIT_COSTS, "tuned": tuning and tuned(folder, runs, tuning, goal)}
    plain = {"system": "a", "variant": "", "protocol_variant": "", "repeat": 0}
    plain |= {"system_settings": {"type": "hmm"}, "protocol_settings": {}}
    conclusion = stored(
        folder,
        conclude,
        evaluations=[stored(folder, evaluate, run=run, **settings) for run in runs],
        scored=runs,
        tunings=[tuning] * len(runs),
        runs=[plain | outline for outline in outlines],
        objective=goal,
        experiment={"name": "e", "task": task, "synthetic": True, "tune_on": None},
    )
    return {table: conclusion.json(table) for table in Conclusion.__annotations__}


def only(records, **wanted):
    (found,) = [record for record in records if wanted.items() <= record.items()]
    return found
