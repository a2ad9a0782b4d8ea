"""Who of the watchlist is this, if anyone? Each test's winner is one decision."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from scorenorm.tasks.task import Metric, Task
from scorenorm.tasks.verification import NO_TEXT

if TYPE_CHECKING:
    from scorenorm.arrays import Indices, Matrix
    from scorenorm.protocols.trials import Trials
    from scorenorm.scores import RawScores


class OpenSet(Task):
    name, title = "open_set", "open-set identification"
    refused_keys = NO_TEXT
    has_watchlist = True
    eer_name, det_note = "OSI-EER", "Misidentified tests are left out."
    plots = ("dir", "enrolled", "distributions", "maxima")

    def success_rate(self, false_alarm_rate: float) -> Metric:
        percent = f"{100 * false_alarm_rate:g}"
        name = f"detection and identification rate at {percent} % FA"
        return Metric(f"dir_at_fpr{percent}_pct", name, "DIR")

    def pairs(self, trials: Trials) -> None:
        return None

    def decide(self, raw: RawScores, trials: Trials, winners: Indices | None = None) -> RawScores:
        """`winners` are given where several systems have chosen them together."""
        from scorenorm.scores import Decisions

        assert raw.watchlist is not None
        decisions = Decisions.of_best(raw.watchlist, trials.model, trials.test, winners)
        return replace(raw, decisions=decisions)

    @staticmethod
    def pooled(watchlists: Sequence[Matrix], spreads: Sequence[float]) -> Matrix:
        """The (tests, models) scores that choose each test's winner, from each system's.

        Several systems' are summed, each in units of its `spread`.
        """
        if len(watchlists) == 1:
            return watchlists[0]
        first, *others = (each / unit for each, unit in zip(watchlists, spreads, strict=True))
        return sum(others, first)

    @staticmethod
    def spread(watchlist: Matrix) -> float:
        """How much a test's scores typically differ between models. It needs no labels."""
        import numpy as np

        return float(np.median(watchlist.std(axis=1))) or 1.0
