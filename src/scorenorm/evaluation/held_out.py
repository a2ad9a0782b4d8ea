"""Scores and decisions on held-out speakers, from what each fit chose and learnt without them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import mode

import numpy as np

from scorenorm.arrays import Mask, Vector
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.calibration.threshold import Threshold
from scorenorm.evaluation.scored_run import Candidate, ScoredRun
from scorenorm.evaluation.splits import SpeakerSplits

_Map = Callable[[Vector], Vector | Mask]


class HeldOut:
    """`choices` holds the row that each fit chose. Every result has one element per trial."""

    def __init__(self, splits: SpeakerSplits, choices: Sequence[Candidate]) -> None:
        self._run, self._splits, self.choices = splits.run, splits, choices
        self.usual = mode(sorted(choices, key=lambda row: row.size or 0))

    def scores(self) -> Vector:
        """To be measured as one set: ranks, unless all fits chose the same row."""
        return self._run.scores(*self.usual) if len(set(self.choices)) == 1 else self.ranks()

    def ranks(self) -> Vector:
        """Rows differ in scale, so each gives its ranks among all trials, which need no labels."""
        pooled = np.empty(len(self._run.decisions.label))
        for row, fits in self._fits_by_row():
            _, at, ties = np.unique(self._run.scores(*row), return_inverse=True, return_counts=True)
            ranks = (ties.cumsum() - (ties - 1) / 2)[at]  # scipy's take a second to import
            for fit in fits:
                pooled[self._splits.held_out[fit]] = ranks[self._splits.held_out[fit]]
        return pooled

    def llrs(self) -> Vector:
        return self._applied(lambda classes: [each.apply for each in Calibrator.fit_all(classes)])

    def accepted(self, false_alarm_rate: float) -> Mask:
        def thresholds(classes: Iterable[tuple[Vector, Vector]]) -> list[_Map]:
            return [Threshold.fit(each, false_alarm_rate).accepts for _, each in classes]

        return self._applied(thresholds) > 0

    def _applied(self, fit: Callable[[Iterable[tuple[Vector, Vector]]], list[_Map]]) -> Vector:
        """`fit` turns each split's target and non-target scores into a map for held-out scores."""
        pooled, source = np.empty(len(self._run.decisions.label)), self._splits.source
        for row, fits in self._fits_by_row():
            scores = self._run.scores(*row)
            seen = scores if source is self._run else self._run.training_scores(row, source)
            splits = map(self._splits.split, fits)
            maps = fit((seen[split.targets], seen[split.nontargets]) for split in splits)
            for index, apply in zip(fits, maps, strict=True):
                held_out = self._splits.held_out[index]
                pooled[held_out] = apply(scores[held_out])
        return pooled

    def _fits_by_row(self) -> Iterator[tuple[Candidate, list[int]]]:
        for row in dict.fromkeys(self.choices):
            yield row, [fit for fit, chosen in enumerate(self.choices) if chosen == row]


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
