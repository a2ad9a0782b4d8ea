"""A user's vectors, scored by cosine."""

from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from scorenorm.errors import ScorenormError
from scorenorm.formats.settings import ExistingFiles, ExistingVectors
from scorenorm.formats.speakers import has_conditions
from scorenorm.formats.text import joined_paths
from scorenorm.formats.vector_files import vector_files
from scorenorm.norms.needs import Need
from scorenorm.settings import Count, ExistingFile
from scorenorm.store.jobs import Job
from scorenorm.systems.spec import Context, RunPlanner, System


class EmbeddingsSystem(System):
    type: Literal["embeddings"]
    vectors: ExistingVectors
    vector_ids: ExistingFile | None = None
    mean: ExistingFile | None = None
    cohort: ExistingVectors | None = None
    cohort_ids: ExistingFile | None = None
    cohort_speakers: ExistingFiles | None = None
    cohort_sample: Count | None = None
    allow_overlap: bool = False

    @model_validator(mode="after")
    def _cohort_is_given(self) -> Self:
        for key in ("cohort_ids", "cohort_speakers"):
            if getattr(self, key) and not self.cohort:
                raise ValueError(f"`{key}` describes a `cohort` file. Add one, or remove the key.")
        return self

    def check(self, context: Context) -> None:
        if context.task == "prompted":
            raise ScorenormError(
                "the prompted task scores HMM states, which vectors lack. Use `task: verification`."
            )
        if context.has_segments:
            raise ScorenormError(
                "there is one vector per utterance, so tests cannot be cut into pieces. "
                "Remove `segment_seconds` from the protocol."
            )
        if self.cohort_sample and not (self.cohort or context.has_cohort):
            raise ScorenormError("`cohort_sample` has no cohort to draw from. Add `cohort`.")

    def lacks(self, need: Need, context: Context) -> str | None:
        if need in (Need.WATCHLIST, Need.CLOSENESS):
            return None if context.task == "open_set" else "Use `task: open_set`."
        if need in (Need.WORLD, Need.STATES):
            return "Vectors have none: remove the method."
        if not (self.cohort or context.has_cohort):
            return "Add `cohort`, a file of other speakers' vectors, to the system."
        if need is Need.CONDITIONS and self.cohort and not self._lists_conditions():
            return "Set `cohort_speakers` to a table with `id`, `speaker` and `condition` columns."
        return None

    def plan(self, run: RunPlanner) -> Job:
        """Vectors need no training, so one job gives all their raw scores."""
        files = vector_files(self.vectors, self.vector_ids)
        if self.cohort:
            files += vector_files(self.cohort, self.cohort_ids)
        files += [
            Path(p) for key in (self.mean, self.cohort_speakers) if key for p in joined_paths(key)
        ]
        return run.add(
            "gather",
            "embeddings.gather:score_embeddings",
            {"protocol": run.protocol, "set_aside": None if self.cohort else run.cohort},
            files=files,
            settings=self.model_dump(exclude={"type"}),
            seed=run.seed if self.cohort_sample else 0,
        )

    def _lists_conditions(self) -> bool:
        return self.cohort_speakers is not None and has_conditions(self.cohort_speakers)
