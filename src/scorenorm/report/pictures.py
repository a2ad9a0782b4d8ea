"""The list of plots that a plotting job hands to the page."""

from collections.abc import Iterable
from typing import NamedTuple

from scorenorm.store.artifact import Artifact


class Picture(NamedTuple):
    place: int  # among the experiment's plots
    stem: str  # its published path, without the suffix
    title: str
    system: str
    caption: str


def load_pictures(artifacts: Iterable[Artifact]) -> list[tuple[Picture, bytes]]:
    """Each picture with its PNG, in order."""
    return sorted(
        (picture, artifact.file(f"files/{picture.stem}.png"))
        for artifact in artifacts
        for picture in (Picture(*fields) for fields in artifact.json("pictures"))
    )
