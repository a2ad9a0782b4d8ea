"""The jobs of `gmm` and `gmm_map`: world, models, scores, gather."""

from typing import Any

from scorenorm.config.gmm import GmmMapSystem, GmmSystem
from scorenorm.plan.jobs import Inputs, Job
from scorenorm.plan.setting import Setting


def plan_gmm(system: GmmSystem | GmmMapSystem, setting: Setting) -> Job:
    def add(rule: str, function: str, inputs: Inputs, **params: Any) -> Job:
        return setting.plan.add(rule, function, label=setting.label, inputs=inputs, params=params)

    def sharded(rule: str, function: str, inputs: Inputs, **params: Any) -> list[Job]:
        count = setting.shards
        return [add(rule, function, inputs, shard=n, shards=count, **params) for n in range(count)]

    def models(role: str, segments: Job, features: list[Job]) -> list[Job]:
        inputs: Inputs = {"segments": segments, "features": features}
        if isinstance(system, GmmMapSystem):
            inputs = {**inputs, "world": world}
            return sharded(
                "models", "gmm_models:adapt_models", inputs, role=role, relevance=system.relevance
            )
        fit = {"components": system.components, "iterations": system.iterations}
        return sharded(
            "models", "gmm_models:train_models", inputs, role=role, seed=setting.seed, **fit
        )

    features = setting.features(system.features, "corpus")
    world: list[Job] = []
    detectors = None
    cohort_models: list[Job] = []
    cohort_features: list[Job] = []
    if setting.world:
        world_features = setting.features(system.features, "world")
        speech: Inputs = {"segments": setting.world, "features": world_features}
        training = {
            "iterations": system.world_iterations,
            "max_frames": system.world_frames,
            "seed": setting.seed,
        }
        whole = {"components": system.world_components, **training}
        world = [add("world", "gmm_world:train_world", speech, gender=g, **whole) for g in "fm"]
        if setting.cohort:
            cohort_features = world_features
            cohort_models = models("cohort", setting.cohort, world_features)
        if setting.cohort and system.conditions == "detect":
            each = {"components": system.condition_components, **training}
            detectors = add("world", "gmm_world:train_detectors", speech, **each)

    lists: Inputs = {"protocol": setting.protocol, "cohort": setting.cohort}
    scored: Inputs = {
        "features": features,
        "cohort_features": cohort_features,
        "models": models("enrol", setting.protocol, features),
        "cohort_models": cohort_models,
        "world": world,
        "detectors": detectors,
    }
    top = system.top_components if isinstance(system, GmmMapSystem) else None
    scores = sharded("scores", "gmm_scores:score_shard", {**lists, **scored}, top_components=top)
    return add("gather", "gmm_gather:gather_scores", {**lists, "scores": scores})
