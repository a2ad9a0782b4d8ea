"""The two systems built on Gaussian mixtures."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from scorenorm.errors import ScorenormError
from scorenorm.features.settings import Features
from scorenorm.norms.needs import Need
from scorenorm.settings import Positive
from scorenorm.store.jobs import Inputs, Job
from scorenorm.systems.spec import Context, RunPlanner, System

Gaussians = Annotated[int, Field(ge=1, le=16_384)]
Iterations = Annotated[int, Field(ge=1, le=1000)]
ADD_WORLD = "Add `world`, a corpus of other speakers, to the experiment"


class MixtureSystem(System):
    hears_audio: ClassVar[bool] = True
    adapts_world: ClassVar[bool] = False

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
                "`world_components`. Allow about 100 frames per Gaussian."
            )
        return self

    def check(self, context: Context) -> None:
        if context.task.has_text:
            raise ScorenormError(
                "the prompted task needs `type: hmm`. For GMMs, use `task: verification`."
            )
        if not context.has_corpus:
            raise ScorenormError("GMMs need audio. Give the experiment a `corpus` and `protocol`.")
        if self.adapts_world and not context.has_world:
            raise ScorenormError(f"`gmm_map` adapts a world model. {ADD_WORLD}.")

    def lacks(self, need: Need, context: Context) -> str | None:
        if need is Need.STATES:
            return "GMMs have no states: remove the method."
        if need in (Need.VECTORS, Need.OUTSIDE_VECTORS):
            return "GMMs have none: remove the method."
        if need in (Need.WATCHLIST, Need.CLOSENESS):
            return None if context.task.has_watchlist else "Use `task: open_set`."
        if need is Need.WORLD:
            return None if context.has_world else f"{ADD_WORLD}."
        if not context.has_world:
            return f"{ADD_WORLD}, and set `cohort_speakers` in its protocol."
        return None if context.has_cohort else "Set `cohort_speakers` in the protocol."

    def plan(self, run: RunPlanner) -> Job:
        inputs: Inputs = {
            "protocol": run.protocol,
            "cohort": run.cohort,
            "scores": self._plan_scores(run),
            "clean": self._plan_scores(run.clean) if run.clean and run.cohort else [],
        }
        return run.add("gather", "gmm.gather:gather", inputs, has_world=bool(run.world))

    def _plan_scores(self, run: RunPlanner) -> list[Job]:
        world: list[Job] = []
        detectors = None
        cohort_models: list[Job] = []
        cohort_features: list[Job] = []
        if run.world:
            world_features = run.features(self.features, "world")
            speech: Inputs = {"segments": run.world, "features": world_features}
            training: dict[str, Any] = {
                "iterations": self.world_iterations,
                "max_frames": self.world_frames,
                "seed": run.seed,
            }
            # All scoring waits for the world, so a large one asks for several cores.
            threads = min(4, max(1, self.world_components // 512))
            whole = {"components": self.world_components, "threads": threads, **training}
            world = [
                run.add("world", "gmm.stages:train_world", speech, gender=gender, **whole)
                for gender in "fm"
            ]
            if run.cohort:
                cohort_features = run.features(self.features, "cohort")
                members: Inputs = {"segments": run.cohort, "features": cohort_features}
                cohort_models = self._plan_models(run, "cohort", members, world)
            if run.cohort and self.conditions == "detect":
                each = {"components": self.condition_components, **training}
                if cohort_features != world_features:  # only the cohort is in every condition
                    speech, each["role"] = members, "cohort"
                detectors = run.add("world", "gmm.stages:train_detectors", speech, **each)

        enrolled = run.features(self.features, "enrol")
        enrolments: Inputs = {"segments": run.enrolment, "features": enrolled}
        scored: Inputs = {
            "protocol": run.protocol,
            "cohort": run.cohort,
            "features": run.features(self.features, "protocol"),
            "cohort_features": cohort_features,
            "models": self._plan_models(run, "enrol", enrolments, world),
            "cohort_models": cohort_models,
            "world": world,
            "detectors": detectors,
        }
        run.parts.update(scored)
        settings = self.model_dump(include={"type", "top_components"})
        against = ["models", "members"]
        if run.clean:  # which has scored the cohort's speech against all that is unchanged
            against = ["models"] * (run.enrolment != run.clean.enrolment)
        return run.add_shards(
            "scores", "gmm.stages:score", scored, settings=settings, cohort_against=against
        )

    def _plan_models(
        self, run: RunPlanner, role: str, speech: Inputs, world: list[Job]
    ) -> list[Job]:
        """The shards of the speaker models of `role`: "enrol" or "cohort"."""
        settings = self.model_dump(include={"type", "components", "iterations", "relevance"})
        return run.add_shards(
            "models",
            "gmm.stages:enrol",
            {**speech, "world": world if self.adapts_world else []},
            role=role,
            settings=settings | {"seed": run.seed},
        )


class GmmSystem(MixtureSystem):
    type: Literal["gmm"]
    components: Gaussians = 32
    iterations: Iterations = 20


class GmmMapSystem(MixtureSystem):
    adapts_world: ClassVar[bool] = True

    type: Literal["gmm_map"]
    relevance: Positive = 16.0
    top_components: Gaussians = 5
