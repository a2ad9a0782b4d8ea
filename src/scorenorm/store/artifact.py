"""An artifact, a job's output: one uncompressed zip of `.npy` arrays, JSON and other files.

`numpy.load` opens it. The zip's checksums catch damage, and nothing in it is pickled.
"""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scorenorm.errors import ScorenormError
from scorenorm.store.atomic import atomic
from scorenorm.store.notes import Note
from scorenorm.store.version import FORMAT_VERSION, require_known_format


class ArtifactWriter:
    """Members go to disk as they are added, so a job need not hold its whole output."""

    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self._archive = archive
        self.path = path
        self.notes: list[Note] = []

    def array(self, name: str, values: ArrayLike) -> None:
        with self._archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array(member, np.asarray(values), allow_pickle=False)

    def json(self, name: str, value: object) -> None:
        self.file(f"{name}.json", json.dumps(value).encode())

    def file(self, name: str, content: bytes) -> None:
        self._archive.writestr(zipfile.ZipInfo(name), content)


@contextmanager
def write_artifact(path: Path) -> Iterator[ArtifactWriter]:
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        writer = ArtifactWriter(archive, path)
        writer.json("format_version", FORMAT_VERSION)
        yield writer
        writer.json("notes", list(dict.fromkeys(writer.notes)))


class Artifact:
    """Reads members on demand."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._naming_damage():
            self._archive = zipfile.ZipFile(path)
        self.members = dict.fromkeys(self._archive.namelist()).keys()
        require_known_format(self.json("format_version"), path)

    def __contains__(self, name: str) -> bool:
        return any(name + suffix in self.members for suffix in (".npy", ".json", ""))

    def array(self, name: str) -> NDArray[Any]:
        with self._naming_damage(), self._archive.open(f"{name}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    def json(self, name: str) -> Any:
        return json.loads(self.file(f"{name}.json"))

    def file(self, name: str) -> bytes:
        with self._naming_damage():
            return self._archive.read(name)

    @property
    def notes(self) -> list[Note]:
        return [Note(*note) for note in self.json("notes")]

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except zipfile.BadZipFile as error:
            raise ScorenormError(
                f"{self.path}: this intermediate is damaged ({error}). Delete it and run again."
            ) from error
