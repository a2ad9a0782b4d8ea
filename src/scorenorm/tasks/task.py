"""What every task provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

from scorenorm.protocols.settings import PromptedProtocol, SpeakerProtocol

if TYPE_CHECKING:
    from scorenorm.protocols.trials import Trials
    from scorenorm.scores import Pairs, RawScores


class Task(ABC):
    name: ClassVar[str]  # as in a config
    title: ClassVar[str]
    protocol: ClassVar[type[SpeakerProtocol | PromptedProtocol]] = SpeakerProtocol
    refused_keys: ClassVar[dict[str, str]]  # of an experiment, each with the reason
    has_watchlist: ClassVar[bool] = False  # every test meets every model, and one of them wins
    has_text: ClassVar[bool] = False  # each utterance comes with its words

    @abstractmethod
    def pairs(self, trials: Trials) -> Pairs | None:
        """What a system must score; None for every model on every test."""

    @abstractmethod
    def decide(self, raw: RawScores, trials: Trials) -> RawScores:
        """A system's scores of `pairs`, with the task's decisions and their labels."""
