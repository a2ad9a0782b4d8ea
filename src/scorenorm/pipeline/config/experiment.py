"""An experiment's own settings, and the top level of a config."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from scorenorm.errors import likely_meant
from scorenorm.formats.settings import ExistingFiles
from scorenorm.pipeline.config.conditions import FurtherConditions
from scorenorm.pipeline.config.evaluation import EvaluationSettings
from scorenorm.settings import Count, ExistingFile, Section, Words, as_list
from scorenorm.tasks.registry import TASKS


def _task(given: object) -> str:
    if (name := re.sub(r"[- ]", "_", str(given).lower())) not in TASKS:
        raise ValueError(f"`{given}` is not a task. {likely_meant(name, TASKS)}")
    return name


class Experiment(EvaluationSettings):
    task: Annotated[str, BeforeValidator(_task)]
    corpus: str | None = None
    world: str | None = None
    sample_rate: Annotated[int, Field(ge=4000, le=192_000)] | None = None
    lexicon: ExistingFile | None = None
    wrong_texts: bool = True
    text_system: str | None = None  # the check fills it in where it is needed
    trials: ExistingFile | None = None
    trial_columns: str | None = None
    unlabelled: bool = False  # the check fills it in where the files show it
    gallery: ExistingFiles | None = None
    probes: ExistingFiles | None = None
    speakers: ExistingFiles | None = None
    enrolment: ExistingFile | None = None
    exact_names: bool = False
    # These two may hold sweeps, so they are validated once those are expanded.
    protocol: dict[str, Any] = Field(default_factory=dict)
    systems: Annotated[dict[str, dict[str, Any]], Field(min_length=1)]
    methods: Words = Field(default_factory=list)  # the check fills in all that can run
    cohort_sizes: list[Count] | Literal["log", "all"] = "log"
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    stress: FurtherConditions = Field(default_factory=list)
    augment: FurtherConditions = Field(default_factory=list)
    stress_seconds: Annotated[float, Field(ge=1)] | None = None

    @property
    def fixed_by(self) -> str | None:
        """The key that names a ready list of the trials; None if they are drawn from a corpus."""
        return "trials" if self.trials else "gallery" if self.gallery else None

    @field_validator("cohort_sizes", mode="plain")
    @classmethod
    def _sizes(cls, given: object) -> list[int] | str:
        sizes = as_list(given)
        words = [str(size).lower() for size in sizes] if isinstance(sizes, list) else []
        if words in (["log"], ["all"]):
            return words[0]
        if not words or not all(word.isdecimal() and int(word) for word in words):
            raise ValueError(
                f"{given!r} is not a list of sizes. Write whole numbers from 1, such as "
                "[5, 10, 20], or `log` or `all`."
            )
        return sorted({int(word) for word in words})


class TopLevel(Section):
    results: Annotated[str, Field(min_length=1)] = "results"
    seed: Annotated[int, Field(ge=0)] = 0
    shards: Annotated[int, Field(ge=1, le=1000)] | None = None
    corpora: dict[str, dict[str, Any]] = Field(default_factory=dict)
    experiments: Annotated[dict[str, dict[str, Any]], Field(min_length=1)]
