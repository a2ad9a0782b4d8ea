"""The two systems built on Gaussian mixtures."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from scorenorm.config.base import Positive
from scorenorm.config.features import Features
from scorenorm.config.system import Surroundings, System
from scorenorm.errors import ScorenormError
from scorenorm.systems.needs import Need

Gaussians = Annotated[int, Field(ge=1, le=16_384)]
Iterations = Annotated[int, Field(ge=1, le=1000)]
ADD_WORLD = "Add `world`, a corpus of other speakers, to the experiment"


class MixtureSystem(System):
    planner: ClassVar[str] = "scorenorm.plan.gmm:plan_gmm"

    features: Features = Field(default_factory=lambda: Features.model_validate("lpcc"))
    world_components: Gaussians = 2048
    world_iterations: Iterations = 10
    world_frames: Annotated[int, Field(ge=1, le=20_000_000)] = 500_000  # for each gender's model
    conditions: Literal["detect", "manifest"] = "detect"
    condition_components: Gaussians = 64

    @model_validator(mode="after")
    def _world_has_frames(self) -> Self:
        if self.world_frames < 2 * self.world_components:
            raise ValueError(
                f"{self.world_frames} `world_frames` cannot support {self.world_components} "
                "`world_components`. Allow about 100 frames a Gaussian."
            )
        return self

    def check(self, around: Surroundings) -> None:
        if around.task == "prompted":
            raise ScorenormError(
                "the prompted task needs `type: hmm`. For GMMs, use `task: verification`."
            )
        if not around.has_corpus:
            raise ScorenormError("GMMs need audio. Give the experiment a `corpus` and `protocol`.")

    def lacks(self, need: Need, around: Surroundings) -> str | None:
        if need is Need.STATES:
            return "GMMs have no states: remove the method."
        if need in (Need.WATCHLIST, Need.CLOSENESS):
            return None if around.task == "open_set" else "Use `task: open_set`."
        if need is Need.WORLD:
            return None if around.has_world else f"{ADD_WORLD}."
        if not around.has_world:
            return f"{ADD_WORLD}, and set `cohort_speakers` in its protocol."
        return None if around.has_cohort else "Set `cohort_speakers` in the protocol."


class GmmSystem(MixtureSystem):
    type: Literal["gmm"]
    components: Gaussians = 32
    iterations: Iterations = 20


class GmmMapSystem(MixtureSystem):
    type: Literal["gmm_map"]
    relevance: Positive = 16.0
    top_components: Gaussians = 5

    def check(self, around: Surroundings) -> None:
        super().check(around)
        if not around.has_world:
            raise ScorenormError(f"`gmm_map` adapts a world model. {ADD_WORLD}.")
