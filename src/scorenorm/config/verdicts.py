"""An experiment's settings for metrics, intervals and recommendations."""

from typing import Annotated, Literal

from pydantic import Field

from scorenorm.config.base import Probability, Section


class VerdictSettings(Section):
    objective: Literal["eer", "min_dcf", "miss_at_fa"] = "eer"
    target_prior: Probability = 0.01
    false_alarm_rate: Probability = 0.01
    bootstrap_draws: Annotated[int, Field(ge=0, le=100_000)] = 1000
    folds: Annotated[int, Field(ge=2, le=20)] = 5
    tune_on: str | None = None
