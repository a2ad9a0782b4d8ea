"""The `scores` system: raw and cohort scores that another toolkit computed."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from scorenorm.errors import ScorenormError
from scorenorm.formats.columns import parse_columns
from scorenorm.norms.needs import Need
from scorenorm.settings import ExistingFile
from scorenorm.store.jobs import Job
from scorenorm.systems.spec import Context, RunPlanner, System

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
    type: Literal["scores"]
    scores: ExistingFile
    columns: Columns | None = None
    model_cohort: ExistingFile | None = None
    test_cohort: ExistingFile | None = None
    cohort_cohort: ExistingFile | None = None
    model_model: ExistingFile | None = None
    cohort_columns: Columns | None = None  # of the four files above
    cohort_speakers: ExistingFile | None = None
    allow_overlap: bool = False

    def check(self, context: Context) -> None:
        if context.task.has_text:
            raise ScorenormError("the prompted task needs an `hmm` system. Use `verification`.")
        if self.model_model and not context.task.has_watchlist:
            raise ScorenormError("only an open set uses `model_model`. Remove the key.")
        if (self.cohort_cohort or self.cohort_speakers) and not (
            self.model_cohort or self.test_cohort
        ):
            raise ScorenormError(
                "the cohort has no scores against the trials. Add `model_cohort` and `test_cohort`."
            )

    def lacks(self, need: Need, context: Context) -> str | None:
        if need in _KEYS:
            key = _KEYS[need]
            return None if getattr(self, key) else f"Give it a file of such scores as `{key}`."
        if need is Need.WATCHLIST and context.task.has_watchlist:
            return None
        return "Imported scores cannot supply that. Remove the method."

    def plan(self, run: RunPlanner) -> Job:
        speakers = run.speakers if self.model_cohort or self.test_cohort else None
        params: dict[str, Any] = self.model_dump(exclude={"type"}) | {"speakers": speakers}
        files = [v for k, v in params.items() if isinstance(v, str) and not k.endswith("columns")]
        inputs, params["exact_names"] = {"protocol": run.protocol}, run.exact_names
        return run.add("gather", "imported.gather:import_scores", inputs, files=files, **params)
