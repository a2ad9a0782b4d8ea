"""What every system provides: its settings, their checks, and the plan of its jobs.

A system's `spec.py` is imported while planning, so it must import no numerical library.
"""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from scorenorm.features.settings import Features
from scorenorm.norms.needs import Need
from scorenorm.settings import Section
from scorenorm.store.jobs import Input, Inputs, Job, Plan
from scorenorm.tasks.task import Task


@dataclass(frozen=True)
class Context:
    """What the experiment around a system provides, as far as the config shows."""

    task: Task
    has_corpus: bool
    has_world: bool
    has_cohort: bool  # protocol.cohort_speakers > 0
    has_segments: bool  # protocol.segment_seconds is set


Role = Literal["world", "cohort", "enrol", "protocol"]


class RunSpeech(NamedTuple):
    """The speech that one run's system meets. The jobs are as in `RunPlanner`."""

    system: "System"
    protocol: Job
    training: Job | None
    cohort: Job | None
    sample_rate: int | None


@dataclass(frozen=True)
class AllRuns:
    """For a system that does the work of several runs in one job."""

    speech: list[RunSpeech]  # of every run of every experiment
    planned: dict[Hashable, Any] = field(default_factory=dict)  # such jobs, under any key


@dataclass(frozen=True)
class RunPlanner:
    """Adds one system's jobs to the plan, for one protocol in one repeat."""

    plan: Plan
    label: str  # the system's config key
    task: str
    seed: int  # the same in every repeat
    shards: Callable[[str], int]  # into how many jobs a rule's work is split
    protocol: Job  # holds the Trials, and the "enrol" and "test" segments if there is a corpus
    enrolment: Job  # has the same "enrol" segments, and is shared by runs with other tests
    world: Job | None  # holds the "world" segments
    training: Job | None  # the same for a back end: with `augment`, also in other conditions
    # Holds the "cohort" segments: from the world's corpus, but in the prompted task from the
    # evaluation corpus, where this is the protocol job itself.
    cohort: Job | None
    lexicon: str | None  # a user's file
    speakers: str | None  # the user's table of them
    exact_names: bool
    features: Callable[[Features, Role], list[Job]]  # the shards that cover a role's speech
    sample_rate: int | None  # None without a corpus
    all_runs: AllRuns
    parts: dict[str, Input] = field(default_factory=dict)  # the jobs that a bundle is made from
    members: dict[str, Job] = field(default_factory=dict)  # the raw scores of `System.members`
    wrong_texts: bool = False  # a system that checks texts also tries wrong ones
    clean: "RunPlanner | None" = None  # of a stressed run, the one that it is derived from
    cohort_draw: int = 0  # under a fixed list, the repeat; drawn protocols share one cohort

    def add(
        self,
        rule: str,
        function: str,
        inputs: Inputs,
        *,
        files: Sequence[str | Path] = (),
        views: Mapping[str, object] | None = None,
        **params: Any,
    ) -> Job:
        """Plan one job. `function` is "module:name" within `scorenorm.systems`."""
        return self.plan.add(
            rule,
            f"systems.{function}",
            label=self.label,
            inputs=inputs,
            params=params,
            files=files,
            views=views,
        )

    def add_shards(self, rule: str, function: str, inputs: Inputs, **params: Any) -> list[Job]:
        """Plan one job per shard. Each also gets `shard` and `shards`."""
        shards = self.shards(rule)
        return [
            self.add(rule, function, inputs, shard=shard, shards=shards, **params)
            for shard in range(shards)
        ]


class System(Section):
    """The settings of one `type` of system."""

    stores_cohort_scores: ClassVar[bool] = True  # otherwise each job computes those it needs
    unswept: ClassVar[tuple[str, ...]] = ()  # the keys whose list is one value, not a sweep
    hears_audio: ClassVar[bool] = False
    checks_text: ClassVar[bool] = False

    @property
    def members(self) -> list[str]:
        """The experiment's other systems, whose scores under each method it combines."""
        return []

    @property
    def draws_cohort(self) -> bool:
        """Whether it uses a random part of its cohort, which a repeat can draw again."""
        return False

    @abstractmethod
    def check(self, context: Context) -> None:
        """Raise a ScorenormError, without the config key, if it cannot run in this experiment."""

    @abstractmethod
    def lacks(self, need: Need, context: Context) -> str | None:
        """None if it can supply `need`; otherwise a sentence with the remedy."""

    def can_augment(self, context: Context) -> bool:
        """Whether it has a cohort or a training set that `augment` would change."""
        return context.has_cohort

    def plan_members(self, run: RunPlanner) -> dict[str, Job]:
        """The raw scores of its `members`, all with the same decisions."""
        return {}

    @abstractmethod
    def plan(self, run: RunPlanner) -> Job:
        """Add the system's jobs, and return the one that stores its `RawScores`."""
