"""An experiment's settings for metrics, intervals and recommendations."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from scorenorm.settings import Probability, Section


def _enough_draws(draws: int) -> int:
    if 0 < draws < 100:
        raise ValueError("a 95 % interval needs at least 100 replicates. Use 0 for no intervals.")
    return draws


class EvaluationSettings(Section):
    objective: Literal["eer", "min_dcf", "miss_at_fa"] = "eer"
    target_prior: Probability = 0.01
    false_alarm_rate: Probability = 0.01
    bootstrap_draws: Annotated[int, Field(ge=0, le=20_000), AfterValidator(_enough_draws)] = 1000
    # A trial's two speakers may lie in two folds, so its fit needs a third.
    folds: Annotated[int, Field(ge=3, le=20)] = 5
    tune_on: str | None = None
