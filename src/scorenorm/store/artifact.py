"""An artifact, a job's output: one uncompressed zip of `.npy` arrays, JSON and other files.

`numpy.load` opens it. Nothing in it is pickled. The zip's checksums catch damage to a member.
"""

import errno
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scorenorm.errors import ScorenormError
from scorenorm.store.atomic import atomic
from scorenorm.store.notes import Note
from scorenorm.store.version import FORMAT_VERSION, require_known_format

if TYPE_CHECKING:  # importing numpy would double the time that publishing takes
    from numpy.typing import ArrayLike, NDArray

# What zipfile raises when a flipped byte changes a size, an offset, a flag or the compression.
_DAMAGE = (zipfile.BadZipFile, EOFError, OSError, RuntimeError, UnicodeError, zlib.error)


class DamagedArtifactError(ScorenormError):
    """A job that meets this makes the artifact again."""


class ArtifactWriter:
    """Members go to disk as they are added, so a job need not hold its whole output."""

    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self._archive = archive
        self.path = path
        self.notes: list[Note] = []

    def array(self, name: str, values: "ArrayLike") -> None:
        import numpy as np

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

    def __init__(self, path: Path, newest: int = FORMAT_VERSION) -> None:
        self.path = path
        with self._naming_damage():
            self._archive = zipfile.ZipFile(path)
        self.members = dict.fromkeys(self._archive.namelist()).keys()
        require_known_format(self.json("format_version"), path, newest)

    def __contains__(self, name: str) -> bool:
        found = any(name + suffix in self.members for suffix in (".npy", ".json", ""))
        return found or not self._lists_every_member

    @cached_property
    def _lists_every_member(self) -> bool:
        """True, or an error: a member that damage has renamed must not pass for an absent one."""
        with self._naming_damage():
            for member in self._archive.infolist():
                self._archive.open(member).close()  # compares the name with the member's own copy
                if b"PK\1\2" in member.extra + member.comment:  # the start of the next entry
                    raise zipfile.BadZipFile("a damaged length hides some of its members")
        return True

    def array(self, name: str) -> "NDArray[Any]":
        import numpy as np

        with self._naming_damage(), self._archive.open(f"{name}.npy") as member:
            try:
                return np.lib.format.read_array(member, allow_pickle=False)
            finally:  # only reading to the end checks the checksum, and the header may be wrong
                while member.read(2**20):
                    pass

    def json(self, name: str) -> Any:
        return json.loads(self.file(f"{name}.json"))

    def file(self, name: str) -> bytes:
        with self._naming_damage():
            return self._archive.read(name)

    @property
    def notes(self) -> list[Note]:
        return [Note(*note) for note in self.json("notes")]

    def verify(self) -> None:
        with self._naming_damage():
            if self._lists_every_member and (name := self._archive.testzip()):
                raise zipfile.BadZipFile(f"{name} fails its checksum")

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except KeyError:
            self.verify()  # either damage has renamed the member, or the caller is at fault
            raise
        except _DAMAGE as error:
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                raise  # the machine's fault, whereas a damaged offset gives EINVAL
            raise DamagedArtifactError(
                f"{self.path}: this intermediate is damaged ({error}). Delete it and run again."
            ) from error


def is_intact(path: Path) -> bool:
    """Whether the artifact exists, and every member passes its checksum."""
    try:
        Artifact(path).verify()
    except (DamagedArtifactError, FileNotFoundError):
        return False
    return True
