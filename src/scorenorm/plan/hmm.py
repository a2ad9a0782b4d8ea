"""The jobs of an HMM system: phone models, speaker models, alignments."""

from scorenorm.config.prompted import HmmSystem
from scorenorm.plan.jobs import Inputs, Job
from scorenorm.plan.setting import Setting

# Only these reach a job's key, so sweeping a setting that a method ignores repeats no work.
_SETTINGS_OF = {
    "mllr": {"regression_classes", "class_frames"},
    "baum_welch": set(),
    "map": {"relevance"},
    "mllr_map": {"regression_classes", "class_frames", "shrinkage", "relevance"},
}


def plan_hmm(system: HmmSystem, setting: Setting) -> Job:
    plan, label = setting.plan, setting.label
    world = plan.add(
        "world",
        "hmm_world:train_world",
        label=label,
        inputs={"world": setting.world, "features": setting.features(system.features, "world")},
        params={"gaussians": system.gaussians, "lexicon": setting.lexicon},
        files=[setting.lexicon] if setting.lexicon else [],
    )
    adaptation = system.model_dump(
        include={"adaptation", "iterations", *_SETTINGS_OF[system.adaptation]}
    )
    features = setting.features(system.features, "corpus")

    def sharded(rule: str, function: str, inputs: Inputs) -> list[Job]:
        return [
            plan.add(
                rule,
                function,
                label=label,
                inputs={
                    "world": world,
                    "protocol": setting.protocol,
                    "features": features,
                    **inputs,
                },
                params={"adaptation": adaptation, "shard": shard, "shards": setting.shards},
            )
            for shard in range(setting.shards)
        ]

    models = sharded("models", "hmm_models:enrol", {})
    scores = sharded("scores", "hmm_scores:score", {"models": models})
    inputs: Inputs = {"protocol": setting.protocol, "scores": scores}
    return plan.add("gather", "hmm_gather:gather", label=label, inputs=inputs)
