"""The base class of objects that are fitted once and applied later. The planner reads this."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from scorenorm.store.artifact import Artifact, ArtifactWriter


@dataclass(frozen=True, eq=False)
class Fitted:
    """Saves as plain arrays, one per field.

    A field holds an array, a number or a string. One that may be None must default to None.
    """

    def save(self, out: ArtifactWriter, name: str) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not None:
                out.array(f"{name}/{field.name}", value)

    @classmethod
    def load(cls, artifact: Artifact, name: str) -> Self:
        stored = [field.name for field in fields(cls) if f"{name}/{field.name}" in artifact]
        arrays = {key: artifact.array(f"{name}/{key}") for key in stored}
        return cls(**{key: each if each.ndim else each.item() for key, each in arrays.items()})
