"""The scores and quality measures that the workflow has stored for learnt methods."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from scorenorm.backends.embedded import Embedded
from scorenorm.calibration.inputs import (
    AXIS,
    BOTH,
    COHORT_MEAN,
    TEST_DURATION,
    VECTOR_LENGTH,
    FusionInput,
    log_duration,
)
from scorenorm.calibration.ranges import FittedRange
from scorenorm.evaluation.scored_run import ScoredRun
from scorenorm.norms.evidence import Evidence, Measured
from scorenorm.norms.plugin_input import described
from scorenorm.protocols.heard import as_heard
from scorenorm.scores import RawScores
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.user_code import imported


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
            for index, (measure, size, kinds) in enumerate(quality.json("measures")):
                owner = system if measure in (COHORT_MEAN, VECTOR_LENGTH) else ""
                key = FusionInput("", size, owner, measure)
                measured[key] = [quality.array(f"{index}/{side}") for side in ("models", "tests")]
                measures += [key._replace(side=side) for side in kinds]
    trials = as_heard(first.trials, *(run.raw for run in systems.values()))
    sides = trials.models, trials.tests
    if min(trials.tests.seconds) > 0:
        key, of_models = TEST_DURATION._replace(side=""), min(trials.models.seconds) > 0
        if len(systems) > 1 and trials is not first.trials:
            measured.pop(key, None)  # one member's, but a bundle times what they hear together
        durations = measured.setdefault(key, [log_duration(side.seconds) for side in sides])
        if not first.quality:
            measures.append(TEST_DURATION)
        if of_models and any(map(np.ptp, durations)):
            measures.append(key._replace(side=BOTH))
    embedding = {system: run.raw for system, run in systems.items() if "embedded/axes" in run.raw}
    for system, raw in embedding.items():
        for key, values in stored_coordinates(raw, system).items():
            measured[key] = values
            measures.append(key._replace(side=BOTH))

    @cache
    def raw_of(system: str) -> RawScores:
        stored = systems[system].raw
        raw, embedded = RawScores.load(stored), None
        if "embedded/vectors" in stored:
            embedded = Embedded.load(stored)
            raw = replace(raw, cohort=embedded.cohort)
        return described(raw, *sides, embedded)

    evidence = Evidence(
        first.decisions,
        raw_of=raw_of,
        scores_of=lambda each: systems[each.system].scores(each.method, each.size),
        measured=measured,
        counts=(len(trials.models), len(trials.tests)),
        code_of=imported,
        axes={system: raw.array("embedded/axes") for system, raw in embedding.items()},
        has_quality=bool(first.quality),
    )
    return evidence, [*scores, *dict.fromkeys(measures)]


def stored_coordinates(raw: Artifact, system: str) -> Measured:
    """Of a system's models and tests, on each of its condition axes."""
    models, tests = (raw.array(f"embedded/{side}_coordinates").T for side in ("model", "test"))
    return {
        FusionInput(system=system, measure=f"{AXIS}{axis}"): sides
        for axis, sides in enumerate(zip(models, tests, strict=True))
    }


def save_limits(out: ArtifactWriter, measured: Measured) -> None:
    """Those within which a bundle of this run keeps a call's quality measures."""
    keys = [key for key in measured if key.measure != COHORT_MEAN and key.axis is None]
    out.json("limits/measures", keys)
    ends = [[FittedRange.of(key.measure, side).limits for side in measured[key]] for key in keys]
    out.array("limits/ends", ends)


def within_limits(evidence: Evidence, fitted: Artifact) -> Evidence:
    measured = dict(evidence.measured)
    keys = map(FusionInput._make, fitted.json("limits/measures"))
    for key, ends in zip(keys, fitted.array("limits/ends"), strict=True):
        measured[key] = [np.clip(side, *own) for side, own in zip(measured[key], ends, strict=True)]
    return replace(evidence, measured=measured)
