"""Where each newcomer's samples came from, so that they can be enrolled again."""

import hashlib
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from scorenorm.audio.recording import Audio, Recording
from scorenorm.errors import ScorenormError
from scorenorm.recogniser.systems import BundleInput
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.scorer import Call

_ARRAYS = ("values", "vector", "statics")


class Source(NamedTuple):
    """All blank for a sample that was given in memory."""

    path: str = ""  # of an audio file, absolute
    channel: int = 0
    start: float = 0.0
    end: float | None = None
    digest: str = ""  # of the file
    id: str = ""  # of a vector in a file

    @classmethod
    def of(cls, sample: BundleInput, id: str = "") -> "Source":
        given = sample.values() if isinstance(sample, Mapping) else [sample]
        audio = next((Recording.of(each) for each in given if isinstance(each, Audio)), None)
        if audio is None or not isinstance(audio.source, str) or not os.path.isfile(audio.source):
            return cls(id="" if audio else id)
        span = float(audio.start), None if audio.end == math.inf else float(audio.end)
        return cls(
            os.path.abspath(audio.source), int(audio.channel), *span, _digest(audio.source), id
        )

    def recording(self) -> Recording:
        if not os.path.isfile(self.path):
            raise ScorenormError(f"{self.path} is gone.")
        if not os.access(self.path, os.R_OK) or _digest(self.path) != self.digest:
            raise ScorenormError(f"{self.path} has changed since, or cannot be read.")
        return Recording(self.path, channel=self.channel, start=self.start, end=self.end)

    def __str__(self) -> str:
        if not self.path:
            return f"the vector {self.id}" if self.id else "a sample without a file"
        channel = f", channel {self.channel}" if self.channel else ""
        end = "the end" if self.end is None else f"{self.end:g} s"
        span = f", {self.start:g} s to {end}" if self.start or self.end else ""
        return self.path + channel + span


class Enrolment(NamedTuple):
    """`calls` and `sources` have one item for each sample."""

    calls: Sequence[Mapping[str, Call]]  # as each system has read it
    sources: Sequence[Source]
    details: Mapping[str, Any]
    forced: bool = False


def save_enrolments(out: ArtifactWriter, enrolments: Mapping[str, Enrolment]) -> None:
    """All calls' arrays are joined, since thousands of small members would be slow to open."""
    described, arrays = {}, [np.empty(0, np.float32)]

    def packed(call: Call) -> dict[str, Any]:
        own = {name: values for name in _ARRAYS if (values := getattr(call, name)) is not None}
        arrays.extend(np.ravel(values).astype(np.float32) for values in own.values())
        return call._asdict() | {name: values.shape for name, values in own.items()}

    for name, (calls, sources, details, forced) in enrolments.items():
        plain = {key: np.asarray(value).tolist() for key, value in details.items()}
        shapes = [{system: packed(call) for system, call in each.items()} for each in calls]
        described[name] = shapes, sources, plain, forced
    out.json("enrolments", described)
    out.array("enrolment_values", np.concatenate(arrays))


def load_enrolments(stored: Artifact) -> dict[str, Enrolment]:
    values, start = stored.array("enrolment_values"), 0

    def unpacked(fields: dict[str, Any]) -> Call:
        nonlocal start
        for name in _ARRAYS:
            if (shape := fields[name]) is not None:
                fields[name] = values[start : start + math.prod(shape)].reshape(shape).copy()
                start += math.prod(shape)
        return Call(**fields)

    return {
        name: Enrolment(
            [{system: unpacked(call) for system, call in each.items()} for each in calls],
            [Source(*each) for each in sources],
            *rest,
        )
        for name, (calls, sources, *rest) in stored.json("enrolments").items()
    }


def _digest(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
