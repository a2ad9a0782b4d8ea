"""The speech of a draw's runs, once `augment` and `stress` have been applied."""

from dataclasses import dataclass, field, replace
from typing import Any

from scorenorm.audio.conditions import CLEAN, has_babble, without_shortening
from scorenorm.pipeline.config.problems import under
from scorenorm.pipeline.plan.protocol import DrawInputs, PlannedDraw
from scorenorm.pipeline.plan.sounds import paths_of, plan_sounds
from scorenorm.store.jobs import Job


@dataclass(frozen=True)
class PlannedSpeech:
    """The jobs are as in `RunPlanner`."""

    draw: PlannedDraw
    protocol: Job
    enrolment: Job
    cohort: Job | None
    training: Job | None
    # By role, the jobs that list rows which the corpus's manifest lacks.
    degraded: dict[str, list[Job]] = field(default_factory=dict)
    stressed: dict[tuple[str, str], "PlannedSpeech"] = field(default_factory=dict)
    clean: "PlannedSpeech | None" = None  # what stressed speech is derived from


def plan_speech(sources: DrawInputs, draw: PlannedDraw) -> PlannedSpeech:
    speech = PlannedSpeech(draw, draw.protocol, draw.protocol, draw.cohort, draw.world)
    if sources.experiment.augment:
        speech = _augmented(sources, speech)
    stressed = {}
    for test in sources.experiment.stress:
        stressed[CLEAN, test] = one_side = _stressed(sources, speech, CLEAN, test)
        if (enrol := without_shortening(test)) != CLEAN:
            stressed[enrol, test] = _stressed(sources, one_side, enrol, test)
    return replace(speech, stressed=stressed)


def _augmented(sources: DrawInputs, speech: PlannedSpeech) -> PlannedSpeech:
    draw, conditions = speech.draw, sorted(sources.experiment.augment)

    def add(source: Job, role: str, conditions: list[str] = conditions) -> Job:
        params = {"role": role, "conditions": conditions}
        return _add(sources, draw, "augment", "augment", source, conditions, params)

    if draw.cohort == draw.protocol:  # the prompted task's
        job = add(draw.protocol, "cohort")
        return PlannedSpeech(draw, job, job, job, draw.world, {"enrol": [job]})
    cohort = draw.cohort and add(draw.cohort, "cohort")
    return replace(
        speech,
        protocol=add(draw.protocol, "cohort", []),  # only labels its speech as clean
        cohort=cohort,
        training=draw.world and add(draw.world, "world"),
        degraded={"cohort": [cohort] if cohort else []},
    )


def _stressed(sources: DrawInputs, speech: PlannedSpeech, enrol: str, test: str) -> PlannedSpeech:
    """`speech` with the tests degraded or, where they already are, the enrolment too."""
    params, role = {"enrol": enrol, "test": test}, "test" if enrol == CLEAN else "enrol"
    clean = speech.clean or speech
    job = _add(sources, speech.draw, "stress", "stress_protocol", clean.protocol, [test], params)
    new = [job] if without_shortening(test) != CLEAN else []
    return replace(
        speech,
        protocol=job,
        enrolment=speech.enrolment if enrol == CLEAN else job,
        degraded=speech.degraded | {role: [*speech.degraded.get(role, ()), *new]},
        clean=clean,
    )


def _add(
    sources: DrawInputs,
    draw: PlannedDraw,
    key: str,
    function: str,
    source: Job,
    conditions: list[str],
    params: dict[str, Any],
) -> Job:
    with under(*sources.label.split(".", 1), key):
        sounds = plan_sounds(sources.plan, conditions)
    seconds = sources.experiment.stress_seconds if conditions else None
    return sources.plan.add(
        "protocol",
        f"pipeline.stages.stress:{function}",
        label=f"{sources.label}.{key}",
        inputs={"source": source, "world": draw.world if has_babble(conditions) else None},
        params=params
        | {
            "sounds": sounds,
            "seed": sources.seed,
            "seconds": seconds,
            "uncut": sources.transcripts,
        },
        files=paths_of(sounds),
    )
