"""Who of the watchlist is this, if anyone? Each test's winner is one decision."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from scorenorm.tasks.task import Task
from scorenorm.tasks.verification import NO_LEXICON

if TYPE_CHECKING:
    from scorenorm.arrays import Indices, Matrix
    from scorenorm.protocols.trials import Trials
    from scorenorm.scores import RawScores


class OpenSet(Task):
    name, title = "open_set", "open-set identification"
    refused_keys = NO_LEXICON
    has_watchlist = True

    def pairs(self, trials: Trials) -> None:
        return None

    def decide(self, raw: RawScores, trials: Trials, winners: Indices | None = None) -> RawScores:
        """`winners` are given where several systems have chosen them together."""
        from scorenorm.scores import Decisions

        assert raw.watchlist is not None
        decisions = Decisions.of_best(raw.watchlist, trials.model, trials.test, winners)
        return replace(raw, decisions=decisions)

    @staticmethod
    def winners(watchlists: Sequence[Matrix], spreads: Sequence[float] = ()) -> Indices:
        """Each test's best model, from each system's (tests, models) scores.

        Several systems choose by the sum of their scores, each in units of its `spread`.
        """
        if len(watchlists) == 1:
            return watchlists[0].argmax(axis=1)
        first, *others = (each / unit for each, unit in zip(watchlists, spreads, strict=True))
        return sum(others, first).argmax(axis=1)

    @staticmethod
    def spread(watchlist: Matrix) -> float:
        """How much a test's scores typically differ between models. It needs no labels."""
        import numpy as np

        return float(np.median(watchlist.std(axis=1))) or 1.0
