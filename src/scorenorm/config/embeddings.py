"""A user's vectors, scored by cosine."""

from typing import ClassVar, Literal, Self

from pydantic import model_validator

from scorenorm.config.base import Count, ExistingFile
from scorenorm.config.system import Surroundings, System
from scorenorm.errors import ScorenormError
from scorenorm.systems.needs import Need


class EmbeddingsSystem(System):
    planner: ClassVar[str] = "scorenorm.plan.embeddings:plan_embeddings"

    type: Literal["embeddings"]
    vectors: ExistingFile
    vector_ids: ExistingFile | None = None
    mean: ExistingFile | None = None
    cohort: ExistingFile | None = None
    cohort_ids: ExistingFile | None = None
    cohort_speakers: ExistingFile | None = None
    cohort_sample: Count | None = None
    allow_overlap: bool = False

    @model_validator(mode="after")
    def _cohort_is_given(self) -> Self:
        for key in ("cohort_ids", "cohort_speakers"):
            if getattr(self, key) and not self.cohort:
                raise ValueError(f"`{key}` describes a `cohort` file. Add one, or remove the key.")
        return self

    def check(self, around: Surroundings) -> None:
        if around.task == "prompted":
            raise ScorenormError(
                "the prompted task scores HMM states, which vectors lack. Use `task: verification`."
            )
        if around.has_segments:
            raise ScorenormError(
                "there is one vector an utterance, so tests cannot be cut into pieces. "
                "Remove `segment_seconds` from the protocol."
            )
        if self.cohort_sample and not (self.cohort or around.has_cohort):
            raise ScorenormError("`cohort_sample` has no cohort to draw from. Add `cohort`.")

    def lacks(self, need: Need, around: Surroundings) -> str | None:
        if need in (Need.WATCHLIST, Need.CLOSENESS):
            return None if around.task == "open_set" else "Use `task: open_set`."
        if need in (Need.WORLD, Need.STATES):
            return "Vectors have none: remove the method."
        if not (self.cohort or around.has_cohort):
            return "Add `cohort`, a file of other speakers' vectors, to the system."
        if need is Need.CONDITIONS and self.cohort and not self._lists_conditions():
            return "Set `cohort_speakers` to a table with `id`, `speaker` and `condition` columns."
        return None

    def _lists_conditions(self) -> bool:
        if self.cohort_speakers is None:
            return False
        with open(self.cohort_speakers, "rb") as table:
            return b"condition" in table.read(4096).lower()
