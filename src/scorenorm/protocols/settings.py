"""How each task divides a corpus."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from scorenorm.settings import Count, ExistingFile, Positive, Section


class WorldProtocol(Section):
    """The only protocol settings that apply when a trial list is given."""

    world_speakers: Count | None = None
    world_hours: Positive | None = None
    cohort_speakers: Annotated[int, Field(ge=0)] = 0
    enrol_seconds: Positive | None = None


class SpeakerProtocol(WorldProtocol):
    enrolled: Annotated[int, Field(ge=2)] | None = None
    unknown: Annotated[int, Field(ge=0)] | None = None
    test_seconds: Positive | None = None
    segment_seconds: Annotated[float, Field(ge=0.1)] | None = None
    pool_sessions: bool | None = None
    split: ExistingFile | None = None

    @model_validator(mode="after")
    def _segments_fit(self) -> Self:
        if self.segment_seconds and self.test_seconds and self.segment_seconds > self.test_seconds:
            raise ValueError(
                f"`segment_seconds` is {self.segment_seconds:g}, but `test_seconds` is only "
                f"{self.test_seconds:g}. Lower the first or raise the second."
            )
        return self


class SearchProtocol(SpeakerProtocol):
    programmes: Annotated[int, Field(ge=1, le=10_000)] | None = None  # to assemble


class PromptedProtocol(Section):
    enrol_utterances: Count = 6
    cohort_speakers: Annotated[int, Field(ge=0)] = 0
    cohort_models: Count = 1  # per speaker; if several, each comes from another session
    same_session: bool = False
    pool_sessions: bool | None = None
    speakers: Annotated[int, Field(ge=2)] | None = None  # evaluate no more than these
    half: Annotated[int, Field(ge=1, le=2)] | None = None  # of the speakers, minus the cohort
    world_speakers: Count | None = None
    world_hours: Positive | None = None

    @property
    def cohort_size(self) -> int:
        return self.cohort_speakers * self.cohort_models
