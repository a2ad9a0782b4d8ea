"""A method's figures when its size, calibration and threshold come from other speakers."""

from collections.abc import Iterator, Sequence
from statistics import mode
from typing import Any

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.calibration.logistic import fit_llr, thinned
from scorenorm.evaluation.other_speakers import OtherSpeakers, Split
from scorenorm.evaluation.scored_run import ScoredRun
from scorenorm.metrics.detection import actual_dcf, cllr
from scorenorm.metrics.roc import Roc
from scorenorm.metrics.summary import Judge, too_few_for_rate

RIDGE = 0.1  # only keeps the slope finite where the classes do not overlap


class HeldOut:
    """A method with the size that each fit chose."""

    def __init__(
        self, run: ScoredRun, others: OtherSpeakers, method: str, sizes: Sequence[int | None]
    ) -> None:
        self._run, self._others, self._method, self._sizes = run, others, method, sizes
        self.usual_size = mode(sorted(sizes, key=lambda size: size or 0))

    def pooled_scores(self) -> Vector:
        """Sizes differ in scale, so each gives its ranks among all trials, which need no labels."""
        if len(set(self._sizes)) == 1:
            return self._run.scores(self._method, self.usual_size)
        pooled = np.empty(len(self._run.decisions.label))
        for size, splits in self._splits_by_size():
            scores = self._run.scores(self._method, size)
            _, tie, tied = np.unique(scores, return_inverse=True, return_counts=True)
            rank = tied.cumsum() - tied / 2
            for split in splits:
                pooled[split.held_out] = rank[tie[split.held_out]]
        return pooled

    def calibration(self, judge: Judge) -> dict[str, Any]:
        """The measured columns of a `tables.Calibration`."""
        rate, prior = judge.false_alarm_rate, judge.target_prior
        llrs = np.empty(len(self._run.decisions.label))
        accepted = np.empty(len(llrs), bool)
        thresholds, learnt_from = [], []
        for size, splits in self._splits_by_size():
            scores = seen = self._run.scores(self._method, size)
            if self._others.source is not self._run:
                seen = self._others.source.scores(self._method, size)
            for targets, nontargets, held_out in splits:
                classes = seen[thinned(targets), None], seen[thinned(nontargets), None]
                (slope,), offset = fit_llr(*classes, ridge=RIDGE)
                llrs[held_out] = slope * scores[held_out] + offset
                threshold = threshold_for(seen[nontargets], rate)
                accepted[held_out] = scores[held_out] >= threshold
                thresholds += [threshold] * (size == self.usual_size)
                learnt_from.append(len(nontargets))
        roc = Roc(llrs[judge.targets], llrs[judge.nontargets])
        record = {
            "cohort_size": self.usual_size,
            "cllr": cllr(roc.targets, roc.nontargets),
            "min_cllr": roc.min_cllr(),
            "actual_dcf": actual_dcf(roc.targets, roc.nontargets, target_prior=prior),
            "min_dcf": roc.min_dcf(prior),
        }
        shortage = too_few_for_rate(min(learnt_from), rate)
        if (min(learnt_from) + 1) * rate < 1:
            return record | {"note": f"No threshold: the other speakers' {shortage}"}
        return record | {
            "threshold": float(np.median(thresholds)),
            "actual_fa_pct": 100 * float(accepted[judge.nontargets].mean()),
            "actual_fr_pct": 100 * float((~accepted[judge.targets]).mean()),
            "note": shortage and f"A rough threshold: the other speakers' {shortage}",
        }

    def _splits_by_size(self) -> Iterator[tuple[int | None, Iterator[Split]]]:
        for size in dict.fromkeys(self._sizes):
            fits = [fit for fit, chosen in enumerate(self._sizes) if chosen == size]
            yield size, map(self._others.split, fits)


def threshold_for(nontarget_scores: Vector, false_alarm_rate: float) -> float:
    """A threshold that new non-targets are expected to reach at that rate, and ties do not."""
    quantile = np.quantile(nontarget_scores, 1 - false_alarm_rate, method="weibull")
    return float(np.nextafter(quantile, np.inf))
