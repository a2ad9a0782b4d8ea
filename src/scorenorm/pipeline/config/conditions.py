"""The keys that list simulated conditions: `degrade`, `stress` and `augment`."""

from typing import Annotated

from pydantic import AfterValidator

from scorenorm.audio.conditions import CLEAN, condition_name, steps_of
from scorenorm.settings import Words, existing_path

MAX_CONDITIONS = 12


def _checked(given: list[str]) -> list[str]:
    conditions = list(map(steps_of, given))
    for step in (step for steps in conditions for step in steps):
        if step.folder:
            existing_path(step.folder)
        if step.kind in ("mulaw", "gsm", "opus"):
            from scorenorm.audio.codecs import require_codec  # slow to import

            require_codec(step.kind)
    return list(map(condition_name, conditions))


def further_conditions(given: list[str]) -> list[str]:
    """Clean speech is always used."""
    named = _checked([each for each in given if each.lower() != "none"])
    conditions = [each for each in dict.fromkeys(named) if each != CLEAN]
    if len(conditions) > MAX_CONDITIONS:
        raise ValueError(
            f"it lists {len(conditions)} conditions, and the limit is {MAX_CONDITIONS}, since the "
            "speech is processed again in each. Keep those that your calls may meet."
        )
    return conditions


Conditions = Annotated[Words, AfterValidator(lambda given: sorted(_checked(given)))]
FurtherConditions = Annotated[Words, AfterValidator(further_conditions)]
