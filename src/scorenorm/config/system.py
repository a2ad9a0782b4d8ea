"""What every type of system tells the config check."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from scorenorm.config.base import Section
from scorenorm.systems.needs import Need


@dataclass(frozen=True)
class Surroundings:
    """What the experiment around a system provides."""

    task: str
    has_corpus: bool
    has_world: bool
    has_cohort: bool  # protocol.cohort_speakers > 0
    has_segments: bool  # protocol.segment_seconds is set


class System(Section):
    planner: ClassVar[str]  # "module:function" of (system, Setting) -> the job of its raw scores

    @abstractmethod
    def check(self, around: Surroundings) -> None:
        """Raise a ScorenormError, without the config key, if it cannot run there at all."""

    @abstractmethod
    def lacks(self, need: Need, around: Surroundings) -> str | None:
        """None if it can feed `need`; else a sentence with the remedy."""
