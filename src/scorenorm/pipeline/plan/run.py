"""One system on one protocol in one repeat: a group of rows in eer.csv."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scorenorm.pipeline.config.experiment import Experiment
from scorenorm.store.jobs import Inputs, Job


@dataclass(frozen=True)
class Run:
    system: str
    variant: str  # the swept settings, as "enrol_utterances=6 gaussians=8"; blank if none
    protocol_variant: str  # the protocol's part of that
    repeat: int
    system_settings: dict[str, Any]
    protocol_settings: dict[str, Any]  # empty if a trial list is given
    protocol: Job  # Trials.load reads it
    raw: Job  # Decisions.load and RawScores.load read it
    parts: Inputs  # what a bundle needs besides
    normalised: dict[str, Job]  # by method, without the fitted ones; Normalised reads them
    sample_rate: int | None
    world: Job | None  # holds the world's speech
    cohort: Job | None
    cohort_draw: int = 0  # as in `RunPlanner`
    members: dict[str, "Run"] = field(default_factory=dict)  # the runs that a fusion combines
    texts: Job | None = None  # the raw scores of the HMM system that checks its texts
    stressed: list["Stressed"] = field(default_factory=list)


class Stressed(NamedTuple):
    """The same run with the evaluation speech in other conditions."""

    enrol_condition: str
    test_condition: str
    run: Run


@dataclass(frozen=True)
class PlannedExperiment:
    name: str
    settings: Experiment
    synthetic: bool  # some of its speech is generated, which every result must say
    runs: list[Run]
    manifests: list[Job]  # their notes name the files that were left out
