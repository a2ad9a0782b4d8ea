"""A neural extractor's vectors, under any back end."""

import inspect
from typing import Any, ClassVar, Literal, NamedTuple

from pydantic import Field, ValidationInfo, field_validator

from scorenorm.errors import ScorenormError
from scorenorm.models.neural.frontends import Frontend, frontend_of
from scorenorm.models.neural.runtime import read_signature
from scorenorm.models.neural.source import DEFAULT_MODEL, model_file
from scorenorm.settings import Words
from scorenorm.store.digests import digest_of
from scorenorm.store.jobs import Inputs, Job
from scorenorm.store.user_code import imported, plugin_files
from scorenorm.systems.embeddings.spec import VectorSystem
from scorenorm.systems.spec import Context, RunPlanner, RunSpeech

_BUILT_IN = ("auto", "all")
_SILERO_INPUTS = {"input", "state", "sr"}


class _Vectors(NamedTuple):
    identity: str  # a digest of all that decides a clip's vector
    shards: list[Job]

    @property
    def view(self) -> dict[str, str]:
        """The shards also hold other runs' vectors, which must not change a reader's key."""
        return {"vectors": self.identity}


class NeuralSystem(VectorSystem):
    unswept: ClassVar[tuple[str, ...]] = ("providers",)
    hears_audio: ClassVar[bool] = True

    type: Literal["neural"]
    # Validators see only the fields above their own.
    extractor: str | None = None
    model: str | None = Field(None, validate_default=True)
    frontend: Frontend | None = Field(None, validate_default=True)
    providers: Words = Field(default_factory=list)
    speech: str = "auto"

    @field_validator("extractor")
    @classmethod
    def _takes_audio(cls, name: str) -> str:
        with imported(name, "extractor") as function:
            try:
                inspect.signature(function).bind("samples", "rate")
            except TypeError:
                raise ValueError(f"`{name}` must be a function of `(samples, rate)`.") from None
        return name

    @field_validator("model", "frontend", "providers")
    @classmethod
    def _only_for_onnx(cls, value: Any, info: ValidationInfo) -> Any:
        if value and info.data.get("extractor"):
            raise ValueError("this is for an ONNX model, which `extractor` replaces. Remove one.")
        return value

    @field_validator("model")
    @classmethod
    def _default_model(cls, model: str | None, info: ValidationInfo) -> str | None:
        # A faulty `extractor` is missing from the data, and must not start a download.
        if info.data.get("extractor", "faulty") is not None:
            return None
        read_signature(model_file(model or DEFAULT_MODEL))
        return model or DEFAULT_MODEL

    @field_validator("frontend")
    @classmethod
    def _recognised(cls, given: Frontend | None, info: ValidationInfo) -> Frontend | None:
        """The resolved config, and so the provenance, then names the front end."""
        model = info.data.get("model")
        return frontend_of(model_file(model), given) if model else given

    @field_validator("speech", mode="before")
    @classmethod
    def _a_detector(cls, given: object) -> str:
        if (speech := str(given)).lower() in _BUILT_IN:
            return speech.lower()
        choices = "`speech` is `auto`, `all`, or the ONNX model of Silero VAD 5 or later."
        try:
            inputs = read_signature(model_file(speech)).inputs
        except ScorenormError as error:
            raise ValueError(f"{choices} {error}") from None
        if {each.name for each in inputs} != _SILERO_INPUTS:
            raise ValueError(
                f"{choices} That takes 'input', 'state' and 'sr', but {speech} takes "
                f"{', '.join(map(str, inputs))}."
            )
        return speech

    @property
    def speech_model(self) -> str | None:
        """The file of Silero's model, if `speech` names one."""
        return None if self.speech in _BUILT_IN else model_file(self.speech)

    def check(self, context: Context) -> None:
        if not context.has_corpus:
            raise ScorenormError("an extractor needs audio. Give the experiment a `corpus`.")
        super().check(context)

    def can_augment(self, context: Context) -> bool:
        return self.lacks_training_set or (context.has_cohort and not self.cohort)

    def plan(self, run: RunPlanner) -> Job:
        vectors = self._plan_vectors(run)
        inputs: Inputs = {
            "protocol": run.protocol,
            "set_aside": None if self.cohort else run.cohort,
            "vectors": vectors.shards,
        }
        run.parts["network"] = self._plan_network(run)
        run.parts["detector"] = self._plan_detector(run)
        return self.plan_gather(
            run, "neural.gather:score_speech", inputs, views=vectors.view, rate=run.sample_rate
        )

    def plan_world_training(self, run: RunPlanner, code: dict[str, str]) -> Job:
        vectors = self._plan_vectors(run)
        return run.add(
            "backend",
            "neural.gather:train_on_world",
            {"world": run.training, "vectors": vectors.shards},
            files=self.backend_files(),
            views=vectors.view | code,
            rate=run.sample_rate,
            settings=self.backend_settings(),
        )

    def _plan_network(self, run: RunPlanner) -> Job | None:
        """Compute nodes and bundles read the store's copy, so they need no hub and no cache."""
        if self.model is None:
            return None
        path = model_file(self.model)
        function = "neural.network:store_network"
        return run.add("extractor", function, {}, files=[path], path=path, frontend=self.frontend)

    def _plan_detector(self, run: RunPlanner) -> Job | None:
        if (path := self.speech_model) is None:
            return None
        return run.add("extractor", "neural.network:store_detector", {}, files=[path], path=path)

    def _plan_vectors(self, run: RunPlanner) -> _Vectors:
        """One set of jobs embeds the speech of all the runs that use this extractor."""
        plan, planned, extractor = run.plan, run.all_runs.planned, self._described(run)
        if extractor in planned:
            return planned[extractor]
        needs = {
            (job.key, role, speech.sample_rate): job
            for speech in run.all_runs.speech
            if isinstance(system := speech.system, NeuralSystem)
            and system._described(run) == extractor
            for role, job in system._roles(speech).items()
            if job
        }
        files = plugin_files(self.extractor, "extractor") if self.extractor else []
        code = plan.code.digest("scorenorm.systems.neural.embed")
        identity = digest_of([extractor, list(map(plan.files.digest, files)), code])
        order = sorted(needs)
        shards = run.add_shards(
            "embed",
            "neural.embed:embed_shard",
            {
                "speech": [needs[each] for each in order],
                "network": self._plan_network(run),
                "detector": self._plan_detector(run),
            },
            files=files,
            views={"network": identity, "detector": identity},
            hears=None if self.speech_model else self.speech,
            uses=[use for _, *use in order],
            identity=identity,
            extractor=self.extractor,
            providers=self.providers,
        )
        planned[extractor] = _Vectors(identity, shards)
        return planned[extractor]

    def _described(self, run: RunPlanner) -> tuple[str | None, ...]:
        """Equal for two systems that give the same vectors, whatever their models are called."""
        content = self.model and run.plan.files.digest(model_file(self.model))
        detector = run.plan.files.digest(path) if (path := self.speech_model) else self.speech
        return self.extractor, content, self.frontend, detector, *self.providers

    def _roles(self, speech: RunSpeech) -> dict[str, Job | None]:
        """The speech that this system needs vectors of."""
        return {
            "enrol": speech.protocol,
            "test": speech.protocol,
            "cohort": None if self.cohort else speech.cohort,
            "world": speech.training if self.lacks_training_set else None,
        }
