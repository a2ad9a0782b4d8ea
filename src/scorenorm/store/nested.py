"""A folder inside an artifact, which can be written and read as an artifact of its own."""

from typing import Any

from numpy.typing import ArrayLike, NDArray

from scorenorm.store.artifact import Artifact, ArtifactWriter


class NestedWriter(ArtifactWriter):
    def __init__(self, outer: ArtifactWriter, folder: str) -> None:
        self._outer, self._folder, self.path = outer, folder, outer.path

    def array(self, name: str, values: ArrayLike) -> None:
        self._outer.array(f"{self._folder}/{name}", values)

    def file(self, name: str, content: bytes) -> None:
        self._outer.file(f"{self._folder}/{name}", content)


class NestedArtifact(Artifact):
    def __init__(self, outer: Artifact, folder: str) -> None:
        self._outer, self._folder, self.path = outer, folder, outer.path

    def __contains__(self, name: str) -> bool:
        return f"{self._folder}/{name}" in self._outer

    def array(self, name: str) -> NDArray[Any]:
        return self._outer.array(f"{self._folder}/{name}")

    def file(self, name: str) -> bytes:
        return self._outer.file(f"{self._folder}/{name}")
