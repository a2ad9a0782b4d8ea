"""The table that every corpus reader returns. Later stages know no corpus layout."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from scorenorm.audio.conditions import CLEAN, Sound
from scorenorm.errors import ScorenormError
from scorenorm.seeds import derive_seed
from scorenorm.store.digests import file_digest
from scorenorm.store.notes import Note

ROLES = ("world", "cohort", "enrol", "test")

Item = TypeVar("Item")
Key = TypeVar("Key")


class PhoneLabel(NamedTuple):
    start: float  # seconds from the start of the file
    end: float
    phone: str  # one of the lexicon's 39 upper-case phones, or SIL


class Utterance(NamedTuple):
    """A span of one audio file, spoken by one speaker."""

    id: str
    speaker: str
    session: str  # need only be unique within a speaker
    path: str
    gender: str = ""  # "f", "m" or unknown
    channel: int = 0  # counted from 1; 0 mixes all channels down
    start: float = 0.0
    end: float = float("inf")  # a reader leaves it infinite for "to the end of the file"
    text: str = ""
    condition: str = ""
    role: str = ""  # one of ROLES, or left to the protocol
    phones: tuple[PhoneLabel, ...] = ()
    # Readers do not set these: `survey` fills them in from the audio, and makes `end` finite.
    digest: str = ""  # of the file's bytes
    rate: int = 0
    degradation: str = ""  # a recipe, then `@` and all else that decides its result
    # Stored rows are read by position, so a new field goes last.
    columns: tuple[tuple[str, str], ...] = ()  # a manifest's other cells, as (heading, value)
    sounds: tuple[tuple[Sound, ...], ...] = ()  # what each step of the recipe mixes in

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def recipe(self) -> str:
        return self.degradation.partition("@")[0] or CLEAN

    @property
    def sound(self) -> str:
        """Equal for two rows exactly when they yield the same samples."""
        return f"{self.digest}_{self.channel}_{self.start:.6f}_{self.end:.6f}_{self.degradation}"


@dataclass
class Manifest:
    utterances: list[Utterance]
    left_out: list[Note] = field(default_factory=list)


def require_as_surveyed(row: Utterance) -> None:
    """Call it after reading the row's file. A row that no survey has seen passes."""
    if row.digest and file_digest(row.path) != row.digest:
        raise ScorenormError(
            f"{row.path} changed during the run. Run again, and if scorenorm generated or "
            "downloaded this file, add `--forcerun synthesise download`."
        )


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Groups, and the items within each, keep their order of first appearance."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def shard_of(path: str, shards: int) -> int:
    """Which feature job reads a file. Editing files or moving the corpus does not change it."""
    return derive_seed(*path.split("/")[-3:]) % shards
