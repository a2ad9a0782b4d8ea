"""The scores and quality measures that the workflow has stored for learnt methods."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from scorenorm.backends.embedded import load_raw
from scorenorm.calibration.inputs import (
    COHORT_MEAN,
    TEST_DURATION,
    VECTOR_LENGTH,
    FusionInput,
    log_duration,
)
from scorenorm.evaluation.scored_run import ScoredRun
from scorenorm.norms.evidence import Evidence, Measured
from scorenorm.protocols.heard import as_heard


def stored_evidence(systems: Mapping[str, ScoredRun]) -> tuple[Evidence, list[FusionInput]]:
    """Of some systems on the same trials, with the inputs that it offers. A run's own is ""."""
    first, scores, measures = next(iter(systems.values())), [], []
    measured: Measured = {}
    for system, run in systems.items():
        if not run.methods:  # the raw scores, of which no job has made a copy
            scores.append(FusionInput("none", None, system))
        for method in sorted(run.methods):
            scores += [FusionInput(method, size, system) for size in run.methods[method].sizes]
        if quality := run.quality:
            for index, (measure, size, sides) in enumerate(quality.json("measures")):
                owner = system if measure in (COHORT_MEAN, VECTOR_LENGTH) else ""
                key = FusionInput("", size, owner, measure)
                measured[key] = [quality.array(f"{index}/{side}") for side in ("models", "tests")]
                measures += [key._replace(side=side) for side in sides]
    seconds = as_heard(first.trials, *(run.raw for run in systems.values())).tests.seconds
    if not first.quality and min(seconds) > 0:
        key, models = TEST_DURATION._replace(side=""), len(first.trials.models)
        measured[key] = np.zeros(models), log_duration(seconds)
        measures.append(TEST_DURATION)
    evidence = Evidence(
        first.decisions,
        raw_of=cache(lambda system: load_raw(systems[system].raw)),
        scores_of=lambda each: systems[each.system].scores(each.method, each.size),
        measured=measured,
        has_quality=bool(first.quality),
    )
    return evidence, [*scores, *dict.fromkeys(measures)]
