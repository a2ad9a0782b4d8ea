"""Systems that score vectors: their back end and cohort, and a user's own vectors."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from scorenorm.backends.registry import BACKENDS
from scorenorm.errors import ScorenormError, likely_meant
from scorenorm.formats.kaldi_folders import kaldi_files
from scorenorm.formats.settings import ExistingFiles, ExistingVectors, KaldiFolders
from scorenorm.formats.speakers import has_conditions
from scorenorm.formats.text import joined_paths
from scorenorm.formats.vector_files import vector_files
from scorenorm.norms.needs import Need
from scorenorm.seeds import derive_seed
from scorenorm.settings import Count, ExistingFile, Section, words_of
from scorenorm.store.jobs import Inputs, Job
from scorenorm.systems.spec import Context, RunPlanner, System

_TRAINING_KEYS = ("train", "train_speakers", "lda_dim", "shrinkage", "adapt", "kaldi_backend")
_CHOICES = ("cohort_where", "cohort_match", "cohort_people", "cohort_sample")
_COHORT_KEYS = {
    "cohort",
    "cohort_ids",
    "cohort_speakers",
    "cohort_average",
    "allow_overlap",
    *_CHOICES,
}


def _paths(*keys: str | None) -> list[Path]:
    return [Path(path) for key in keys if key for path in joined_paths(key)]


def _backend(given: object) -> str:
    if (name := str(given).lower()) not in BACKENDS:
        raise ValueError(f"`{given}` is not a back end. {likely_meant(name, BACKENDS)}")
    return name


def _filter(given: object) -> dict[str, list[str]] | None:
    """The values to keep, by column. A column without a value keeps all."""
    if isinstance(given, str) and all("=" in each for each in words_of(given)):
        given = dict(re.split(r"\s*==?\s*", each, maxsplit=1) for each in words_of(given))
    if not isinstance(given, dict | None):
        raise ValueError(f"{given!r} names no column. Write it as `{{gender: f}}`.")
    wanted = {}
    for column, value in (given or {}).items():
        values = value if isinstance(value, list) else [value]
        if value is not None:
            if not values or not all(isinstance(each, str | int | float) for each in values):
                raise ValueError(f"give `{column}` a value, or a list of values.")
            wanted[str(column)] = list(map(str, values))
    return wanted or None


def _none_for_all(given: object) -> object:
    return None if given == "all" else given


class BackendKeys(Section):
    backend: Annotated[str, BeforeValidator(_backend)] = "cosine"
    mean: ExistingFile | None = None
    train: ExistingVectors | None = None
    train_ids: ExistingFile | None = None
    train_speakers: ExistingFiles | None = None
    lda_dim: Annotated[int, Field(ge=2)] | None = None
    shrinkage: Annotated[float, Field(ge=0, le=1)] | None = None
    adapt: ExistingVectors | None = None
    kaldi_backend: KaldiFolders | None = None

    @model_validator(mode="before")
    @classmethod
    def _backend_is_named(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("backend") is not None:
            return given
        if given.get("kaldi_backend"):
            return given | {"backend": "plda"}
        for key in _TRAINING_KEYS:
            if given.get(key) is not None:
                raise ValueError(f"`{key}` is for a trained back end. Set `backend`: wccn or plda.")
        return given | {"backend": "cosine"}

    @model_validator(mode="after")
    def _training_set_is_whole(self) -> Self:
        if self.train and not self.train_speakers:
            raise ValueError("`train` needs `train_speakers`, the utt2spk of its vectors. Add it.")
        if not self.train and (self.train_speakers or self.train_ids):
            raise ValueError("there are no training vectors. Add `train`.")
        return self

    @property
    def lacks_training_set(self) -> bool:
        return self._is_trained_here and not self.train

    @property
    def _is_trained_here(self) -> bool:
        return not (self.backend == "cosine" or (self.backend == "plda" and self.kaldi_backend))

    def backend_settings(self) -> dict[str, Any]:
        """The fields of a `training.BackendSettings`."""
        return self.model_dump(include=set(BackendKeys.model_fields))

    def backend_files(self) -> list[Path]:
        files = _paths(self.mean, self.train_speakers)
        files += vector_files(self.train, self.train_ids) if self.train else []
        files += vector_files(self.adapt) if self.adapt else []
        if self.kaldi_backend:
            files += kaldi_files(self.kaldi_backend, adapted=not self.adapt)
        return files


class VectorSystem(BackendKeys, System):
    """The keys, checks and jobs that do not depend on where the vectors come from."""

    stores_cohort_scores: ClassVar[bool] = False

    cohort: ExistingVectors | None = None
    cohort_ids: ExistingFile | None = None
    cohort_speakers: ExistingFiles | None = None
    cohort_average: bool | None = None  # by default, where `cohort_speakers` is given
    cohort_where: Annotated[dict[str, list[str]] | None, BeforeValidator(_filter)] = None
    cohort_match: Annotated[str, Field(min_length=1)] | None = None
    cohort_people: Annotated[Count | None, BeforeValidator(_none_for_all)] = None
    cohort_sample: Annotated[Count | None, BeforeValidator(_none_for_all)] = None
    allow_overlap: bool = False

    @model_validator(mode="after")
    def _cohort_is_given(self) -> Self:
        for key in ("cohort_ids", "cohort_speakers"):
            if getattr(self, key) and not self.cohort:
                raise ValueError(f"`{key}` describes a `cohort` file. Add one, or remove the key.")
        if self.cohort_average and not self.cohort_speakers:
            raise ValueError("`cohort_average` needs `cohort_speakers`, the cohort's utt2spk.")
        return self

    @property
    def draws_cohort(self) -> bool:
        return bool(self.cohort_people or self.cohort_sample)

    def check(self, context: Context) -> None:
        if context.task.has_text and not self.hears_audio:
            raise ScorenormError(
                "a prompted system must hear audio. Use `type: neural`, or `task: verification`."
            )
        for key in _CHOICES:
            if getattr(self, key) and not (self.cohort or context.has_cohort):
                raise ScorenormError(f"`{key}` has no cohort to draw from. Add `cohort`.")
        if self.lacks_training_set and not context.has_world:
            world = ", or give the experiment a `world`" if context.has_corpus else ""
            raise ScorenormError(
                f"`{self.backend}` learns from other speakers' labelled vectors. Add `train` and "
                f"`train_speakers`{world}."
            )

    def lacks(self, need: Need, context: Context) -> str | None:
        if need in (Need.WATCHLIST, Need.CLOSENESS):
            return None if context.task.has_watchlist else "Use `task: open_set`."
        if need is Need.STATES:
            return "Of the prompted methods, vectors have `none` and `tnorm`: remove the others."
        if need is Need.WORLD:
            return "Vectors have none: remove the method."
        if need is Need.OUTSIDE_VECTORS and self._is_trained_here:
            return None
        if not (self.cohort or context.has_cohort):
            return "Add `cohort`, a file of other speakers' vectors, to the system."
        if need is Need.CONDITIONS and self.cohort and not self._lists_conditions():
            return "Set `cohort_speakers` to a table with `id`, `speaker` and `condition` columns."
        return None

    @abstractmethod
    def plan_world_training(self, run: RunPlanner, code: dict[str, str]) -> Job:
        """Add a `backend` job that saves `training.make_backend` of the world's vectors.

        Its key must cover `backend_settings`, `backend_files` and the view `code`.
        """

    def plan_gather(
        self,
        run: RunPlanner,
        function: str,
        inputs: Inputs,
        *,
        files: Sequence[Path] = (),
        **params: Any,
    ) -> Job:
        """Plan the back end, and a job that passes its other keywords to `gather.store_scores`."""
        backend = self._plan_backend(run)
        mean = None if backend else self.mean
        speakers = run.speakers if self.cohort or backend else None
        own = _paths(mean, self.cohort_speakers, speakers)
        own += vector_files(self.cohort, self.cohort_ids) if self.cohort else []
        seed = derive_seed(run.seed, run.cohort_draw) if run.cohort_draw else run.seed
        return run.add(
            "gather",
            function,
            {**inputs, "backend": backend},
            files=[*files, *own],
            mean=mean,
            settings=self.model_dump(include=_COHORT_KEYS)
            | {"speakers": speakers, "exact_names": run.exact_names},
            seed=seed if self.draws_cohort else 0,
            **params,
        )

    def _plan_backend(self, run: RunPlanner) -> Job | None:
        # Cosine needs the job only to warn of the keys that it does not use.
        if self.backend == "cosine" and not self._has_idle_keys(run):
            return None
        # A back end is imported by name, where the job's own key cannot see it.
        code = {"code": run.plan.code.digest(BACKENDS[self.backend].partition(":")[0])}
        if self.lacks_training_set:
            return self.plan_world_training(run, code)
        function, settings = "embeddings.training:train_on_files", self.backend_settings()
        return run.add(
            "backend", function, {}, files=self.backend_files(), views=code, settings=settings
        )

    def _has_idle_keys(self, run: RunPlanner) -> bool:
        """Whether training keys are set that no trained back end shares, as one in a list does."""
        given = {key: value for key in _TRAINING_KEYS if (value := getattr(self, key)) is not None}
        return bool(given) and not any(
            isinstance(other, VectorSystem)
            and other.backend != "cosine"
            and all(getattr(other, key) == value for key, value in given.items())
            for other, *_ in run.all_runs.speech
        )

    def _lists_conditions(self) -> bool:
        return self.cohort_speakers is not None and has_conditions(self.cohort_speakers)


class EmbeddingsSystem(VectorSystem):
    type: Literal["embeddings"]
    vectors: ExistingVectors
    vector_ids: ExistingFile | None = None

    def check(self, context: Context) -> None:
        super().check(context)
        if context.has_segments:
            raise ScorenormError(
                "there is one vector per utterance, so tests cannot be cut into pieces. "
                "Remove `segment_seconds` from the protocol."
            )

    def plan(self, run: RunPlanner) -> Job:
        return self.plan_gather(
            run,
            "embeddings.gather:score_embeddings",
            {"protocol": run.protocol, "set_aside": None if self.cohort else run.cohort},
            files=vector_files(self.vectors, self.vector_ids),
            vectors=self.vectors,
            vector_ids=self.vector_ids,
        )

    def plan_world_training(self, run: RunPlanner, code: dict[str, str]) -> Job:
        return run.add(
            "backend",
            "embeddings.training:train_on_world",
            {"world": run.world},
            files=[*vector_files(self.vectors, self.vector_ids), *self.backend_files()],
            views=code,
            vectors=self.vectors,
            vector_ids=self.vector_ids,
            settings=self.backend_settings(),
        )
