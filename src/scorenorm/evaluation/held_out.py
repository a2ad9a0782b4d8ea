"""Scores and decisions on held-out speakers, from what each fit chose and learnt without them."""

from collections.abc import Callable, Iterator, Sequence
from statistics import mode

import numpy as np

from scorenorm.arrays import Mask, Vector
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.calibration.threshold import Threshold
from scorenorm.evaluation.scored_run import Candidate, ScoredRun
from scorenorm.evaluation.splits import FitTrials, SpeakerSplits


class HeldOut:
    """`choices` holds the row that each fit chose. Every result has one element per trial."""

    def __init__(self, splits: SpeakerSplits, choices: Sequence[Candidate]) -> None:
        self._run, self._splits, self.choices = splits.run, splits, choices
        self.usual = mode(sorted(choices, key=lambda row: row.size or 0))

    def scores(self) -> Vector:
        """To be judged as one set: ranks, unless all fits chose the same row."""
        return self._run.scores(*self.usual) if len(set(self.choices)) == 1 else self.ranks()

    def ranks(self) -> Vector:
        """Rows differ in scale, so each gives its ranks among all trials, which need no labels."""
        pooled = np.empty(len(self._run.decisions.label))
        for row, splits in self._splits_by_row():
            _, at, ties = np.unique(self._run.scores(*row), return_inverse=True, return_counts=True)
            ranks = (ties.cumsum() - (ties - 1) / 2)[at]  # scipy's take a second to import
            for split in splits:
                pooled[split.held_out] = ranks[split.held_out]
        return pooled

    def llrs(self) -> Vector:
        return self._applied(lambda *classes: Calibrator.fit(*classes).apply)

    def accepted(self, false_alarm_rate: float) -> Mask:
        rate = false_alarm_rate
        return self._applied(lambda _, nontargets: Threshold.fit(nontargets, rate).accepts) > 0

    def _applied(self, fit: Callable[..., Callable[[Vector], Vector | Mask]]) -> Vector:
        """`fit` takes the target and non-target scores, and returns what to apply to others."""
        pooled, source = np.empty(len(self._run.decisions.label)), self._splits.source
        for row, splits in self._splits_by_row():
            scores = self._run.scores(*row)
            seen = scores if source is self._run else self._run.training_scores(row, source)
            for targets, nontargets, held_out in splits:
                pooled[held_out] = fit(seen[targets], seen[nontargets])(scores[held_out])
        return pooled

    def _splits_by_row(self) -> Iterator[tuple[Candidate, Iterator[FitTrials]]]:
        for row in dict.fromkeys(self.choices):
            fits = [fit for fit, chosen in enumerate(self.choices) if chosen == row]
            yield row, map(self._splits.split, fits)


def held_out_llrs(
    run: ScoredRun,
    tuning: ScoredRun | None,
    method: str,
    size: int | None,
    *,
    folds: int,
    seed: int,
) -> Vector | None:
    """A row's natural log-likelihood ratios, each calibrated without its trial's speakers.

    None if there are too few speakers, or the tuning run lacks the row.
    """
    splits, row = SpeakerSplits(run, tuning, folds=folds, seed=seed), Candidate(method, size)
    if splits.obstacle or row not in splits.rows:
        return None
    return HeldOut(splits, [row] * splits.fits).llrs()
