"""The users' sounds that conditions mix in. They are read and hashed while planning."""

from collections.abc import Iterable

from scorenorm.audio.conditions import Sound, steps_of
from scorenorm.corpora.sound_folders import sounds_in
from scorenorm.store.digests import digest_of
from scorenorm.store.jobs import Plan


def plan_sounds(plan: Plan, conditions: Iterable[str]) -> dict[str, list[Sound]]:
    """By `Step.source`. As a job's parameter, they put the files' content into its key."""
    edition = plan.code.digest("scorenorm.corpora.sound_folders")
    steps = {step.source: step for each in conditions for step in steps_of(each) if step.folder}
    return {
        source: sounds_in(step, plan.file_cache(f"cache/sounds-{digest_of(source)}.json", edition))
        for source, step in steps.items()
    }


def paths_of(sounds: dict[str, list[Sound]]) -> list[str]:
    return sorted({sound.path for own in sounds.values() for sound in own})
