"""Plan the protocol jobs: each repeat's speaker draw, and the world and cohort."""

from dataclasses import dataclass
from typing import Any

from scorenorm.corpora.overlap import shared_speakers
from scorenorm.errors import ScorenormError
from scorenorm.formats.text import joined_paths
from scorenorm.pipeline.config.check_experiment import AnyProtocol
from scorenorm.pipeline.config.experiment import Experiment
from scorenorm.pipeline.plan.corpus import PlannedCorpus
from scorenorm.protocols.settings import PromptedProtocol, SpeakerProtocol
from scorenorm.store.jobs import Job, Plan
from scorenorm.tasks.registry import TASKS

_WORLD_KEYS = {"world_speakers", "world_hours"}


@dataclass(frozen=True)
class PlannedDraw:
    variant: str
    repeat: int
    settings: AnyProtocol
    protocol: Job
    world: Job | None
    cohort: Job | None


@dataclass(frozen=True)
class DrawInputs:
    """What all draws of one experiment have in common."""

    plan: Plan
    label: str
    experiment: Experiment
    corpus: PlannedCorpus | None
    world: PlannedCorpus | None
    seed: int

    @property
    def transcripts(self) -> bool:
        return TASKS[self.experiment.task].has_text

    @property
    def one_corpus(self) -> bool:
        return bool(self.corpus and self.world and self.corpus.manifest == self.world.manifest)


def plan_draws(sources: DrawInputs, variant: str, settings: AnyProtocol) -> list[PlannedDraw]:
    """One draw per repeat. They share the world, and the cohort set aside from it."""
    first = _plan_protocol(sources, variant, settings, repeat=0, pool=None)
    pool = first if sources.one_corpus else None
    protocols = [first] + [
        _plan_protocol(sources, variant, settings, repeat=repeat, pool=pool)
        for repeat in range(1, sources.experiment.repeats)
    ]
    world, cohort = _plan_world_and_cohort(sources, variant, settings, first)
    own_cohort = isinstance(settings, PromptedProtocol) and settings.cohort_speakers
    return [
        PlannedDraw(variant, repeat, settings, protocol, world, protocol if own_cohort else cohort)
        for repeat, protocol in enumerate(protocols)
    ]


def _plan_protocol(
    sources: DrawInputs, variant: str, settings: AnyProtocol, *, repeat: int, pool: Job | None
) -> Job:
    experiment, corpus = sources.experiment, sources.corpus
    inputs: dict[str, Job | None] = {"manifest": corpus.manifest if corpus else None}
    views = {"manifest": corpus.view(transcripts=sources.transcripts)} if corpus else {}
    open_set = TASKS[experiment.task].has_watchlist
    params: dict[str, Any] = {"seed": sources.seed, "repeat": repeat}
    label = f"{sources.label}.protocol"
    if isinstance(settings, PromptedProtocol):
        function, files = "pipeline.stages.prompted_protocol:draw_prompted", [experiment.lexicon]
        inputs["pool"] = pool
        params |= {"settings": settings.model_dump(exclude=_WORLD_KEYS), "lexicon": files[0]}
    elif isinstance(settings, SpeakerProtocol):
        function, files = "pipeline.stages.protocol:draw_protocol", [settings.split]
        inputs["pool"] = pool
        wanted = settings.model_dump(
            exclude=_WORLD_KEYS | {"cohort_speakers", "split", "programmes"}
        )
        split = settings.split and [settings.split, variant, repeat]
        params |= {"settings": wanted | {"open_set": open_set}, "split": split}
    elif experiment.gallery:
        function, label = "pipeline.stages.listed:list_open_set", sources.label
        params = experiment.model_dump(include={"gallery", "probes", "speakers"})
        files = list(params.values())
        params["exact_names"] = experiment.exact_names
    else:
        function, label = "pipeline.stages.listed:list_trials", f"{sources.label}.trials"
        files = [experiment.trials, experiment.speakers, experiment.enrolment]
        params = dict(zip(("trials", "speakers", "enrolment"), files, strict=True))
        params |= {"columns": experiment.trial_columns, "open_set": open_set}
        params |= {"unlabelled": True} if experiment.unlabelled else {}
        params["exact_names"] = experiment.exact_names
    return sources.plan.add(
        "protocol",
        function,
        label=label,
        inputs=inputs,
        views=views,
        params=params,
        files=[path for paths in files if paths for path in joined_paths(paths)],
    )


def _plan_world_and_cohort(
    sources: DrawInputs, variant: str, settings: AnyProtocol, first: Job
) -> tuple[Job | None, Job | None]:
    corpus, world = sources.corpus, sources.world
    if corpus is None or world is None:
        return None, None
    same_names = world.names_speakers_as(corpus)
    views: dict[str, object] = {"manifest": world.view(transcripts=sources.transcripts)}
    if sources.one_corpus and isinstance(settings, SpeakerProtocol):
        # Who is evaluated does not depend on how their tests are cut.
        who = first.params | {"settings": first.params["settings"] | {"segment_seconds": None}}
        views["evaluation"] = [who, sources.plan.code.digest("scorenorm.pipeline.stages.protocol")]
    elif not sources.one_corpus and corpus.utterances and world.utterances:
        shared = shared_speakers(world.utterances, corpus.utterances, by_name=same_names)
        views["evaluation"] = shared
    split = getattr(settings, "split", None)
    count = 0 if isinstance(settings, PromptedProtocol) else settings.cohort_speakers
    if settings.cohort_speakers and not split:
        _refuse_ignored_cohort(sources.label, *((world, corpus) if count else (corpus, world)))

    def add(function: str, **own: object) -> Job:
        return sources.plan.add(
            "protocol",
            f"pipeline.stages.outsiders:{function}",
            label=f"{sources.label}.world",
            inputs={
                "manifest": world.manifest,
                "evaluation": first if sources.one_corpus else corpus.manifest,
            },
            views=views,
            params={
                "same_names": same_names,
                "transcripts": sources.transcripts,
                "split": split and [split, variant, 0],
                "cohort_speakers": count,
                "seed": sources.seed,
                **own,
            },
            files=[split] if split else [],
        )

    speech = add("choose_world", speakers=settings.world_speakers, hours=settings.world_hours)
    if isinstance(settings, PromptedProtocol) or not count:
        return speech, None
    return speech, add("choose_cohort", seconds=settings.enrol_seconds)


def _refuse_ignored_cohort(label: str, source: PlannedCorpus, other: PlannedCorpus) -> None:
    """`source` is the corpus that the task draws its cohort from."""
    given = [any(row.role == "cohort" for row in each.utterances or ()) for each in (source, other)]
    if given == [False, True]:
        raise ScorenormError(
            f"{label}: the corpus `{other.name}` gives speakers the role `cohort`, but this task "
            f"takes its cohort from `{source.name}`, so others would take their place. List them "
            f"in `{source.name}`, or remove the role."
        )
