"""What every task provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, NamedTuple

if TYPE_CHECKING:
    from scorenorm.protocols.trials import Trials
    from scorenorm.scores import Pairs, RawScores


class Metric(NamedTuple):
    column: str
    name: str
    abbreviation: str


class Task(ABC):
    name: ClassVar[str]  # as in a config
    title: ClassVar[str]
    protocol: ClassVar[str] = "scorenorm.protocols.settings:SpeakerProtocol"  # divides a corpus
    refused_keys: ClassVar[dict[str, str]]  # of an experiment, each with the reason
    has_watchlist: ClassVar[bool] = False  # every test meets every model, and one of them wins
    has_text: ClassVar[bool] = False  # each utterance comes with its words
    hears_recordings: ClassVar[bool] = False  # its rows also search whole recordings
    eer_name: ClassVar[str] = "EER"
    det_note: ClassVar[str] = ""  # ends the caption of its DET curves
    # What its report has beyond any other's, as `report.plots.gallery` and `paper_tables` name it.
    plots: ClassVar[tuple[str, ...]] = ()
    tables: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def pairs(self, trials: Trials) -> Pairs | None:
        """What a system must score; None for every model on every test."""

    @abstractmethod
    def decide(self, raw: RawScores, trials: Trials) -> RawScores:
        """A system's scores of `pairs`, with the task's decisions and their labels."""

    def success_rate(self, false_alarm_rate: float) -> Metric | None:
        """What systems are compared on, where their error rates would cover different trials."""
        return None
