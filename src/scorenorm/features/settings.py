"""Feature settings: `features: lpcc`, or a mapping with `type` and the values that differ."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from scorenorm.settings import Positive, Section

_DEFAULTS = {
    "lpcc": {"coefficients": 20, "window_ms": 30, "hop_ms": 15, "subtract_mean": True},
    "mfcc": {"coefficients": 13, "window_ms": 25, "hop_ms": 10, "subtract_mean": False},
}


class Features(Section):
    type: Literal["lpcc", "mfcc"]
    coefficients: Annotated[int, Field(ge=2, le=40)]
    window_ms: Annotated[float, Field(ge=10, le=200)]
    hop_ms: Annotated[float, Field(ge=1, le=200)]
    subtract_mean: bool
    preemphasis: Annotated[float, Field(ge=0, le=1)] = 0.97
    silence_db: Positive = 30.0  # GMM systems drop frames this far below the 95th percentile
    speech: Literal["auto", "all"] = "auto"  # with `auto`, also the stretches without speech

    @model_validator(mode="before")
    @classmethod
    def _fill_defaults(cls, given: Any) -> Any:
        given = {"type": given} if isinstance(given, str) else given
        if not isinstance(given, dict):
            return given
        kind = str(given.get("type", "lpcc")).lower()
        return _DEFAULTS.get(kind, _DEFAULTS["lpcc"]) | given | {"type": kind}
