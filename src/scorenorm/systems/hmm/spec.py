"""The settings and jobs of an HMM system: phone models, speaker models, alignments."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from scorenorm.errors import ScorenormError
from scorenorm.features.settings import Features
from scorenorm.norms.needs import Need
from scorenorm.settings import Positive
from scorenorm.store.jobs import Inputs, Job
from scorenorm.systems.spec import Context, RunPlanner, System

# Only these reach a job's key, so sweeping a setting that a method ignores repeats no work.
_SETTINGS_OF = {
    "mllr": {"regression_classes", "class_frames"},
    "baum_welch": set(),
    "map": {"relevance"},
    "mllr_map": {"regression_classes", "class_frames", "shrinkage", "relevance"},
}


class HmmSystem(System):
    hears_audio: ClassVar[bool] = True
    checks_text: ClassVar[bool] = True

    type: Literal["hmm"]
    features: Features = Field(default_factory=lambda: Features.model_validate("mfcc"))
    gaussians: Annotated[int, Field(ge=1, le=128)] = 8
    adaptation: Literal["mllr", "baum_welch", "map", "mllr_map"] = "mllr"
    iterations: Annotated[int, Field(ge=1, le=20)] = 1
    regression_classes: Annotated[int, Field(ge=1, le=64)] = 1
    class_frames: Positive = 700.0  # a regression class with fewer backs off to its parent
    relevance: Positive = 16.0
    shrinkage: Annotated[float, Field(ge=0)] = 1000.0  # pseudo-frames at the identity transform

    def check(self, context: Context) -> None:
        if not context.task.has_text:
            raise ScorenormError(
                "an `hmm` system needs `task: prompted`. For other tasks use `gmm` or `gmm_map`."
            )
        if not context.has_world:
            raise ScorenormError(
                "an `hmm` system trains its phone models on the world. "
                "Set `world` to a corpus with transcripts."
            )

    def lacks(self, need: Need, context: Context) -> str | None:
        if need is Need.STATES:
            return None
        if need is Need.TEST_COHORT:
            return None if context.has_cohort else "Set `protocol.cohort_speakers` to 2 or more."
        return (
            "An `hmm` system feeds none, none_all_frames, none_phone, none_state, tnorm, "
            "tnorm_phone and tnorm_state."
        )

    def plan(self, run: RunPlanner) -> Job:
        whole = self.features.model_copy(update={"speech": "all"})  # every frame is aligned
        world = run.add(
            "world",
            "hmm.stages:train_world",
            {"world": run.world, "features": run.features(whole, "world")},
            files=[run.lexicon] if run.lexicon else [],
            gaussians=self.gaussians,
            lexicon=run.lexicon,
        )
        adaptation = self.model_dump(
            include={"adaptation", "iterations", *_SETTINGS_OF[self.adaptation]}
        )
        features = run.features(whole, "enrol")
        inputs: Inputs = {"world": world, "protocol": run.enrolment, "features": features}
        models = run.add_shards("models", "hmm.stages:enrol", inputs, adaptation=adaptation)
        features = run.features(whole, "protocol")
        inputs = {"world": world, "models": models, "protocol": run.protocol, "features": features}
        seed = run.seed if run.wrong_texts else None
        scores = run.add_shards("scores", "hmm.stages:score", inputs, text_seed=seed)
        run.parts.update(world=world, models=models, features=features)
        return run.add("gather", "hmm.gather:gather", {"protocol": run.protocol, "scores": scores})
