"""A method's size, calibration and threshold, tested on held-out speakers."""

from collections.abc import Iterator, Sequence
from statistics import mode
from typing import Any

import numpy as np
from scipy.stats import rankdata

from scorenorm.arrays import Vector
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.calibration.threshold import Threshold
from scorenorm.evaluation.splits import FitTrials, SpeakerSplits
from scorenorm.metrics.detection import actual_dcf, cllr
from scorenorm.metrics.roc import Roc
from scorenorm.metrics.summary import Evaluator, too_few_for_rate


class HeldOut:
    """A method with the size that each fit chose."""

    def __init__(self, splits: SpeakerSplits, method: str, sizes: Sequence[int | None]) -> None:
        self._run, self._splits, self._method, self._sizes = splits.run, splits, method, sizes
        self.usual_size = mode(sorted(sizes, key=lambda size: size or 0))

    def pooled_scores(self) -> Vector:
        """Sizes differ in scale, so each gives its ranks among all trials, which need no labels."""
        if len(set(self._sizes)) == 1:
            return self._run.scores(self._method, self.usual_size)
        pooled = np.empty(len(self._run.decisions.label))
        for size, splits in self._splits_by_size():
            ranks = rankdata(self._run.scores(self._method, size))
            for split in splits:
                pooled[split.held_out] = ranks[split.held_out]
        return pooled

    def calibration(self, evaluator: Evaluator) -> dict[str, Any]:
        """The measured columns of a `tables.Calibration`."""
        rate, prior = evaluator.false_alarm_rate, evaluator.target_prior
        llrs = np.empty(len(self._run.decisions.label))
        accepted = np.empty(len(llrs), bool)
        thresholds, learnt_from = [], []
        for size, splits in self._splits_by_size():
            scores = seen = self._run.scores(self._method, size)
            if self._splits.source is not self._run:
                seen = self._splits.source.scores(self._method, size)
            for targets, nontargets, held_out in splits:
                calibrator = Calibrator.fit(seen[targets], seen[nontargets])
                threshold = Threshold.fit(seen[nontargets], rate)
                llrs[held_out] = calibrator.apply(scores[held_out])
                accepted[held_out] = threshold.accepts(scores[held_out])
                thresholds += [threshold.value] * (size == self.usual_size)
                learnt_from.append(len(nontargets))
        roc = Roc(llrs[evaluator.targets], llrs[evaluator.nontargets])
        record = {
            "cohort_size": self.usual_size,
            "cllr": cllr(roc.targets, roc.nontargets),
            "min_cllr": roc.min_cllr(),
            "actual_dcf": actual_dcf(roc.targets, roc.nontargets, target_prior=prior),
            "min_dcf": roc.min_dcf(prior),
        }
        shortage = too_few_for_rate(min(learnt_from), rate)
        if (min(learnt_from) + 1) * rate < 1:
            return record | {"note": f"No threshold: a fit's {shortage}"}
        return record | {
            "threshold": float(np.median(thresholds)),
            "actual_fa_pct": 100 * float(accepted[evaluator.nontargets].mean()),
            "actual_fr_pct": 100 * float((~accepted[evaluator.targets]).mean()),
            "note": shortage and f"A rough threshold: a fit's {shortage}",
        }

    def _splits_by_size(self) -> Iterator[tuple[int | None, Iterator[FitTrials]]]:
        for size in dict.fromkeys(self._sizes):
            fits = [fit for fit, chosen in enumerate(self._sizes) if chosen == size]
            yield size, map(self._splits.split, fits)
