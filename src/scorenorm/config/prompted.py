"""The text-prompted task's protocol and its system."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from scorenorm.config.base import Count, Positive, Section
from scorenorm.config.features import Features
from scorenorm.config.system import Surroundings, System
from scorenorm.errors import ScorenormError
from scorenorm.systems.needs import Need


class PromptedProtocol(Section):
    enrol_utterances: Count = 6
    cohort_speakers: Annotated[int, Field(ge=0)] = 0
    cohort_models: Count = 1  # a speaker; if several, each comes from another session
    same_session: bool = False
    speakers: Annotated[int, Field(ge=2)] | None = None  # evaluate no more than these
    half: Annotated[int, Field(ge=1, le=2)] | None = None  # of the speakers, less the cohort
    world_speakers: Count | None = None
    world_hours: Positive | None = None

    @property
    def cohort_size(self) -> int:
        return self.cohort_speakers * self.cohort_models


class HmmSystem(System):
    planner: ClassVar[str] = "scorenorm.plan.hmm:plan_hmm"

    type: Literal["hmm"]
    features: Features = Field(default_factory=lambda: Features.model_validate("mfcc"))
    gaussians: Annotated[int, Field(ge=1, le=128)] = 8
    adaptation: Literal["mllr", "baum_welch", "map", "mllr_map"] = "mllr"
    iterations: Annotated[int, Field(ge=1, le=20)] = 1
    regression_classes: Annotated[int, Field(ge=1, le=64)] = 1
    class_frames: Positive = 700.0  # a regression class with fewer backs off to its parent
    relevance: Positive = 16.0
    shrinkage: Annotated[float, Field(ge=0)] = 1000.0  # frames that pull `mllr_map` to identity

    def check(self, around: Surroundings) -> None:
        if around.task != "prompted":
            raise ScorenormError(
                "an `hmm` system needs `task: prompted`. For other tasks use `gmm` or `gmm_map`."
            )
        if not around.has_world:
            raise ScorenormError(
                "an `hmm` system trains its phone models on the world. "
                "Set `world` to a corpus with transcripts."
            )

    def lacks(self, need: Need, around: Surroundings) -> str | None:
        if need is Need.STATES:
            return None
        if need is Need.TEST_COHORT:
            return None if around.has_cohort else "Set `protocol.cohort_speakers` to 2 or more."
        return (
            "An `hmm` system feeds none, none_all_frames, none_phone, none_state, tnorm, "
            "tnorm_phone and tnorm_state."
        )
