"""A corpus of synthetic speech, which the workflow writes in the layout of a real one."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from scorenorm.settings import Section

_SIZE_KEYS = {
    "stm": ("sessions", "seconds"),
    "yoho": ("enrol_sessions", "enrol_utterances", "test_sessions", "test_utterances"),
    "timit": ("sentences",),
}
_Sessions = Annotated[int, Field(ge=1, le=100)]
_Utterances = Annotated[int, Field(ge=1, le=1000)]


class SyntheticCorpus(Section):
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
                changed = getattr(self, key) != SyntheticCorpus.model_fields[key].default
                if changed and layout != self.layout:
                    raise ValueError(
                        f"`{key}` belongs to the layout `{layout}`. The size of `{self.layout}` "
                        f"is set by: speakers, {', '.join(_SIZE_KEYS[self.layout])}."
                    )
        return self

    @property
    def rate(self) -> int:
        return 8000 if self.layout == "yoho" else 16000

    def recipe(self) -> dict[str, Any]:
        """The keywords of `corpora.synthetic.generate.generate` that this section decides."""
        return {key: getattr(self, key) for key in ("layout", "speakers", *_SIZE_KEYS[self.layout])}
