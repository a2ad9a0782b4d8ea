"""Decisions in every pair of conditions, each by a fit that saw neither of its speakers."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.evaluation.final_fit import fit_thresholds
from scorenorm.evaluation.safety import THRESHOLD, UNRAISED, SafetyRule
from scorenorm.evaluation.scored_run import Candidate
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.metrics.summary import too_few_for_rate
from scorenorm.scores import NONTARGET


class HeldOutConditions:
    """Thresholds come from the pairs of the source, which is the run or its tuning run.

    Results have one element per trial, numbered as in `ConditionPairs`.
    """

    def __init__(self, splits: SpeakerSplits, rate: float, seed: int) -> None:
        self.splits, self.rate, self._seed = splits, rate, seed
        self.standings: dict[Candidate, Matrix] = {}

    def standing(self, row: Candidate) -> Matrix:
        """The fields of a `Standing` by (1 + fits): on all speakers, and then in each fit."""
        if row not in self.standings:
            scores = self.splits.source.scores_in_pairs(row)
            self.standings[row] = np.transpose([rule.standing(scores) for rule in self._rules])
        return self.standings[row]

    def obstacle(self, row: Candidate) -> str:
        """Why the row has no threshold to test; blank if it has one."""
        splits = self.splits
        if row not in splits.rows:
            return "The experiment named by `tune_on` lacks this row."
        nontargets = int((splits.source.decisions.label == NONTARGET).sum())
        return splits.obstacle or too_few_for_rate(nontargets, self.rate)

    def published(self, row: Candidate) -> list[float]:
        """The unraised threshold and the safe one, from all speakers."""
        splits = self.splits
        return [each.value for each in fit_thresholds(splits.run, splits.source, row, self.rate)]

    def thresholds(self, row: Candidate) -> Matrix:
        """Each fit's copy of the published ones, unraised and safe, as (2, fits).

        All fits raise it for the same pairs as the published one. Near the limit only some would
        by themselves, and their errors together would be those of neither threshold.
        """
        if self.splits.tuning:  # a learnt row has other weights there than here
            return np.array(self.published(row))[:, None]
        scores, (whole, *fits) = self.splits.run.scores_in_pairs(row), self._rules
        unraised, failing = self.standing(row)[UNRAISED, 1:], whole.failing(scores)
        safe = [fit.raised(scores, own, failing) for fit, own in zip(fits, unraised, strict=True)]
        return np.array([unraised, safe])

    def accepted(self, choices: Sequence[Candidate], *, fits_decide: bool = False) -> Mask:
        """Under the unraised thresholds and the safe ones, if each fit takes its row.

        With `fits_decide`, each also finds by itself the pairs that it raises its threshold for.
        """
        accepted = np.zeros((2, len(self.fit_of_trial)), bool)
        for row in dict.fromkeys(choices):
            if fits_decide and not self.splits.tuning:
                thresholds = self.standing(row)[[UNRAISED, THRESHOLD], 1:]
            else:
                thresholds = self.thresholds(row)
            thresholds = np.where([each == row for each in choices], thresholds, np.inf)
            accepted |= self.splits.run.scores_in_pairs(row) >= thresholds[:, self.fit_of_trial]
        return accepted

    def llrs(self, row: Candidate) -> Vector:
        """Calibrated on the source's own trials, pooled, as the published row is."""
        run = self.splits.run
        seen = run.scores(*row)
        if self.splits.tuning:
            seen = run.training_scores(row, self.splits.tuning)
        fits = Calibrator.fit_all((seen[s.targets], seen[s.nontargets]) for s in self.splits)
        slopes, offsets = np.transpose([[each.slope, each.offset] for each in fits])
        return slopes[self.fit_of_trial] * run.scores_in_pairs(row) + offsets[self.fit_of_trial]

    @cached_property
    def fit_of_trial(self) -> Indices:
        if self.splits.tuning:
            return np.zeros(sum(len(e.decisions.label) for e in self.splits.run.parts), np.uint8)
        return np.concatenate([each.fit_of_trial for each in self._folded])

    @cached_property
    def _folded(self) -> list[SpeakerSplits]:
        """A stressed run has the same speakers, and so falls into the same folds."""
        run, folding = self.splits.run, {"folds": self.splits.folds, "seed": self._seed}
        assert all(each.speakers.names == run.speakers.names for each in run.parts)
        return [self.splits, *(SpeakerSplits(each, None, **folding) for each in run.parts[1:])]

    @cached_property
    def _rules(self) -> list[SafetyRule]:
        splits, pairs = self.splits, self.splits.source.pairs
        assert pairs is not None
        whole = SafetyRule(pairs, self.rate)
        if splits.tuning or splits.obstacle:
            return [whole, whole] if splits.tuning else [whole]
        seen = (np.concatenate([e.seen(fit) for e in self._folded]) for fit in range(splits.fits))
        return [whole, *(SafetyRule(pairs, self.rate, each) for each in seen)]
