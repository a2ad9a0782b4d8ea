"""Check that an experiment has the audio that its simulated conditions need."""

from collections.abc import Sequence

from scorenorm.audio.conditions import has_babble, kept_seconds
from scorenorm.pipeline.config.experiment import Experiment
from scorenorm.pipeline.config.problems import ConfigError, Keys
from scorenorm.systems.spec import Context, System
from scorenorm.tasks.registry import TASKS


def check_conditions(
    settings: Experiment, systems: Sequence[tuple[str, System, Context]], keys: Keys
) -> None:
    deaf = next((name for name, system, _ in systems if not system.hears_audio), None)
    for key, conditions in ("stress", settings.stress), ("augment", settings.augment):
        if conditions and deaf:
            raise ConfigError(
                (*keys, key),
                f"conditions are simulated on audio, but system `{deaf}` reads stored vectors or "
                "scores. Use `type: neural` on a `corpus`, move that system to another "
                "experiment, or remove the key.",
            )
        check_usable(conditions, settings, (*keys, key))
    if settings.augment and not any(system.can_augment(context) for _, system, context in systems):
        cohort = "" if TASKS[settings.task].has_text else "a `world` and "
        raise ConfigError(
            (*keys, "augment"),
            "no system here takes its cohort or its back end's training speech from audio. Give "
            f"the experiment {cohort}`cohort_speakers` in its protocol, or remove the key.",
        )
    if settings.stress_seconds and not (settings.stress or settings.augment):
        raise ConfigError(
            (*keys, "stress_seconds"), "this limits `stress` and `augment`. Add one, or remove it."
        )


def check_usable(conditions: list[str], settings: Experiment, keys: Keys) -> None:
    if TASKS[settings.task].has_text and (short := next(filter(kept_seconds, conditions), None)):
        raise ConfigError(
            keys,
            f"`{short}` cuts tests short, but the prompted task aligns each with its whole text. "
            "Remove the condition.",
        )
    if has_babble(conditions) and not settings.world:
        raise ConfigError(
            keys,
            "babble is mixed from the world's speakers. Give the experiment a `world`, or name a "
            "folder of other people's speech, as `noise:FOLDER@5db`.",
        )
