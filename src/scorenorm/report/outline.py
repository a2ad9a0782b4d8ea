"""What the planner tells the report of an experiment."""

from typing import TypedDict

MOST_FEATURED = 6  # variants with their own plots and advice, unless there are more systems


class RunOutline(TypedDict):
    system: str
    variant: str
    protocol_variant: str
    repeat: int
    adaptation: str | None
    enrol_utterances: int | None
    fusion: bool  # of other systems
    bundles: bool  # `scorenorm bundle` serves this system
    trained_plugins: list[str]  # the plug-ins that a bundle can hold


class Outline(TypedDict):
    """What the config says of an experiment. `runs` are those of its first repeat."""

    name: str
    task: str
    synthetic: bool
    repeats: int
    tune_on: str | None
    target_prior: float
    effective_prior: float  # which gives the same normalised costs with unit costs
    false_alarm_rate: float
    runs: list[RunOutline]
