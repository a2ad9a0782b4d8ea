"""A corpus: on disk, downloaded or generated."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from scorenorm.corpora.readers import READERS
from scorenorm.errors import likely_meant
from scorenorm.pipeline.config.conditions import Conditions
from scorenorm.settings import Count, ExistingPath, Section, Words

_SIZE_KEYS = {
    "stm": ("sessions", "seconds"),
    "yoho": ("enrol_sessions", "enrol_utterances", "test_sessions", "test_utterances"),
    "timit": ("sentences",),
}
_Sessions = Annotated[int, Field(ge=1, le=100)]
_Utterances = Annotated[int, Field(ge=1, le=1000)]


class Corpus(Section):
    files_per_speaker: Count | None = None
    skip_unreadable: bool = False
    degrade: Conditions = Field(default_factory=list)


class LocalCorpus(Corpus):
    format: str
    path: ExistingPath
    subsets: Words = Field(default_factory=list)
    audio: ExistingPath | None = None
    speaker_labels: Literal["local", "global"] | None = None
    exact_names: bool = False
    download: Literal[False] = False


class DownloadedCorpus(Corpus):
    format: Literal["librispeech", "an4", "speechocean762"]
    download: Literal[True]
    subsets: Words = Field(default_factory=list)
    mirror: str | None = None


class GeneratedCorpus(Corpus):
    format: Literal["synthetic"]
    layout: Literal["stm", "yoho", "timit"]
    speakers: Annotated[int, Field(ge=1, le=100_000)]

    sessions: _Sessions = 3  # shows that each speaker appears in
    seconds: Annotated[float, Field(ge=1, le=1800)] = 30.0  # of each speaker in each show

    enrol_sessions: _Sessions = 4
    enrol_utterances: _Utterances = 24  # in each session
    test_sessions: _Sessions = 10
    test_utterances: _Utterances = 4

    sentences: _Utterances = 8  # of each speaker, besides the two SA sentences

    @model_validator(mode="after")
    def _refuse_sizes_of_other_layouts(self) -> Self:
        for layout, keys in _SIZE_KEYS.items():
            for key in keys:
                changed = getattr(self, key) != GeneratedCorpus.model_fields[key].default
                if changed and layout != self.layout:
                    raise ValueError(
                        f"`{key}` belongs to the layout `{layout}`. The size of `{self.layout}` "
                        f"is set by: speakers, {', '.join(_SIZE_KEYS[self.layout])}."
                    )
        return self

    @property
    def rate(self) -> int:
        return 8000 if self.layout == "yoho" else 16000

    @property
    def hours(self) -> float:
        """Roughly."""
        enrolments = self.enrol_sessions * self.enrol_utterances
        seconds = {
            "stm": self.sessions * self.seconds,
            "yoho": 3 * (enrolments + self.test_sessions * self.test_utterances),
            "timit": 3 * (self.sentences + 2),
        }
        return self.speakers * seconds[self.layout] / 3600

    def recipe(self) -> dict[str, Any]:
        """The keywords of `corpora.synthetic.generate.generate` that this section decides."""
        return {key: getattr(self, key) for key in ("layout", "speakers", *_SIZE_KEYS[self.layout])}


AnyCorpus = LocalCorpus | DownloadedCorpus | GeneratedCorpus


def corpus_class(given: dict[str, Any]) -> type[AnyCorpus]:
    """Which kind of corpus `given` describes."""
    formats = [*READERS, "synthetic"]
    if given.get("format") not in formats:
        if "format" not in given:
            raise ValueError(f"`format` is missing. Choose from: {', '.join(sorted(formats))}.")
        name = str(given["format"])
        raise ValueError(f"`{name}` is not a corpus format. {likely_meant(name, formats)}")
    if given["format"] == "synthetic":
        return GeneratedCorpus
    if str(given.get("download", False)).lower() in ("false", "no", "0"):
        return LocalCorpus
    if "path" in given:
        raise ValueError("it has both `path` and `download: true`. Remove one of them.")
    return DownloadedCorpus
