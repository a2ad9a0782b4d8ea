"""The `scores` system: raw and cohort scores that another toolkit computed."""

from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator

from scorenorm.config.base import ExistingFile
from scorenorm.config.system import Surroundings, System
from scorenorm.errors import ScorenormError
from scorenorm.formats.columns import parse_columns
from scorenorm.systems.needs import Need

_KEYS = {
    Need.MODEL_COHORT: "model_cohort",
    Need.TEST_COHORT: "test_cohort",
    Need.COHORT_COHORT: "cohort_cohort",
    Need.CLOSENESS: "model_model",
}


def _roles(columns: str) -> str:
    if not {"model", "test", "score"} <= set(parse_columns(columns)):
        raise ValueError("name the `model`, `test` and `score` columns, as in test,model,score.")
    return columns


Columns = Annotated[str, AfterValidator(_roles)]


class ImportedSystem(System):
    planner: ClassVar[str] = "scorenorm.plan.imported:plan_imported"

    type: Literal["scores"]
    scores: ExistingFile
    columns: Columns | None = None
    model_cohort: ExistingFile | None = None
    test_cohort: ExistingFile | None = None
    cohort_cohort: ExistingFile | None = None
    model_model: ExistingFile | None = None
    cohort_columns: Columns | None = None  # of the four files above
    cohort_speakers: ExistingFile | None = None

    def check(self, around: Surroundings) -> None:
        if around.task == "prompted":
            raise ScorenormError("the prompted task needs an `hmm` system. Use `verification`.")
        if self.model_model and around.task != "open_set":
            raise ScorenormError("only an open set uses `model_model`. Remove the key.")
        if (self.cohort_cohort or self.cohort_speakers) and not (
            self.model_cohort or self.test_cohort
        ):
            raise ScorenormError(
                "the cohort has no scores against the trials. Add `model_cohort` and `test_cohort`."
            )

    def lacks(self, need: Need, around: Surroundings) -> str | None:
        if need in _KEYS:
            key = _KEYS[need]
            return None if getattr(self, key) else f"Give it a file of such scores as `{key}`."
        if need is Need.WATCHLIST and around.task == "open_set":
            return None
        return "Imported scores cannot supply that. Remove the method."
