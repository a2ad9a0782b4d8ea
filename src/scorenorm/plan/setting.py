"""What the planner of a system is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from scorenorm.config.features import Features
from scorenorm.plan.jobs import Job, Plan


@dataclass(frozen=True)
class Setting:
    """One protocol of one experiment, in one repeat."""

    plan: Plan
    label: str  # the system's config key
    task: str
    seed: int  # the same in every repeat
    shards: int
    protocol: Job  # holds the Trials, and the "enrol" and "test" segments if there is a corpus
    world: Job | None  # holds the "world" segments
    # Holds the "cohort" segments: from the world's corpus, but in the prompted task from the
    # evaluation corpus, where this is the protocol job itself.
    cohort: Job | None
    lexicon: str | None  # a user's file
    features: Callable[[Features, Literal["corpus", "world"]], list[Job]]  # the shards
