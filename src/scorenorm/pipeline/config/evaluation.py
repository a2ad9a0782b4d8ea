"""An experiment's settings for metrics, intervals and recommendations."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from scorenorm.settings import Positive, Probability, Section, Words, as_list


def _enough_draws(draws: int) -> int:
    if 0 < draws < 100:
        raise ValueError("a 95 % interval needs at least 100 replicates. Use 0 for no intervals.")
    return draws


_Priors = Annotated[list[Probability], BeforeValidator(as_list), Field(min_length=1, max_length=50)]


class EvaluationSettings(Section):
    objective: Literal["eer", "min_dcf", "miss_at_fa"] = "eer"
    target_prior: _Priors = Field(default_factory=lambda: [0.01])  # the first is the objective's
    miss_cost: Positive = 1.0
    false_alarm_cost: Positive = 1.0
    false_alarm_rate: Probability = 0.01
    wrong_text_rate: Probability = 0.015
    bootstrap_draws: Annotated[int, Field(ge=0, le=20_000), AfterValidator(_enough_draws)] = 1000
    # A trial's two speakers may lie in two folds, so its fit needs a third.
    folds: Annotated[int, Field(ge=3, le=20)] = 5
    tune_on: str | None = None
    group_by: Words | None = None  # None: gender and condition, where they are known
    quality: Words = Field(default_factory=list)

    @property
    def costs(self) -> dict[str, Any]:
        """The fields of an `evaluation.costs.Costs`."""
        priors, ratio = (
            list(dict.fromkeys(self.target_prior)),
            self.false_alarm_cost / self.miss_cost,
        )
        return {
            "priors": priors,
            "effective_priors": [p if ratio == 1 else p / (p + ratio * (1 - p)) for p in priors],
            "miss_cost": self.miss_cost,
            "false_alarm_cost": self.false_alarm_cost,
        }
