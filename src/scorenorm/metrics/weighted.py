"""Error rates under many weightings of the same trials, in one walk down their sorted scores.

A weighting gives each speaker a count, and a trial weighs the product of two counts. Weightings
lie on the fast axis, so each trial costs a few vector instructions for all of them. The walk
goes in stages, and a weighting then takes single steps only through those that can decide a metric.
"""

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.metrics.roc import Roc, false_alarm_weight

Counts = NDArray[np.uint8]  # (speakers, weightings)
EER, MIN_DCF, FR_AT_FA1, MISS_AT_FA = range(4)  # the rows of all metrics
STAGES, SHORTEST_STAGE = 1024, 32  # and trials
HELD_SUMS = 2**21  # stages times weightings


class Scored:
    """One row's scores. Its metrics are fractions, in the order of the constants above."""

    def __init__(
        self, scores: Vector, targets: Indices, nontargets: Indices, prior: float, rate: float
    ) -> None:
        self.roc = roc = Roc(scores[targets], scores[nontargets])
        self.prior, self.rates = prior, np.array([0.01, rate])
        self.metrics = np.array([roc.eer(), roc.min_dcf(prior), *map(roc.miss_rate_at, self.rates)])
        self._scores = scores
        self._ranked: dict[bool, tuple[Indices, Vector]] = {}

    def ranked(self, *, whole: bool) -> tuple[Indices, Vector]:
        """Trials and scores by falling score: all, or as far down as most weightings need."""
        if whole not in self._ranked:
            needed = max(self.metrics[EER], 1 / false_alarm_weight(self.prior), *self.rates)
            depth = int((2 * needed + 0.02) * len(self.roc.nontargets)) + 1000
            partly = not whole and depth < len(self.roc.nontargets)
            floor = self.roc.nontargets[-depth] if partly else -np.inf
            kept = np.flatnonzero(self._scores >= floor)
            order = kept[self._scores[kept].argsort()[::-1]]
            self._ranked[whole] = order, self._scores[order]
        return self._ranked[whole]


class Weightings:
    """Trial t weighs `counts[first[t]] * counts[second[t]]`; -1 stands for a count of 1."""

    def __init__(
        self, counts: Counts, first: Indices, second: Indices, target: Mask, nontarget: Mask
    ) -> None:
        from scorenorm.metrics.kernels import add_weights, pair_counts

        speakers, self.size = counts.shape
        self._counts = np.zeros((speakers + 2, self.size), np.uint8)
        self._counts[:speakers], self._counts[-1] = counts, 1
        # Packed, so that putting a trial in rank order touches one cache line.
        self._trials = np.empty((len(first), 3), np.int32)
        self._trials[:, 0] = np.where(target | nontarget, first, speakers)  # others weigh nothing
        self._trials[:, 1], self._trials[:, 2] = second, target
        self.totals = np.zeros((2, self.size))  # of the non-targets, then of the targets
        self._run = np.zeros((2, self.size), np.int32)
        if len(self._counts) ** 2 < len(first) // 2:  # then one product beats a pass over trials
            weights = self._counts.astype(np.float64)
            self.totals[:] = (pair_counts(self._trials, len(weights)) @ weights * weights).sum(1)
        else:
            add_weights(self._counts, self._trials, self.totals, self._run)

    def total(self, speakers: Indices) -> Vector:
        """In each weighting, the weight of trials that each count one of these speakers."""
        present, trials = np.unique(speakers, return_counts=True)
        return np.einsum("s,sw->w", trials.astype(np.float64), self._counts[present])

    def class_means(self, values: Vector | Mask) -> Matrix:
        """The mean of one value per trial, over non-targets and targets: (2, weightings)."""
        from scipy.sparse import csr_array  # slow to import

        counts, trials = (
            self._counts.astype(np.float32),
            np.flatnonzero(values[: len(self._trials)]),
        )
        first, second, target = self._trials[trials].T
        cells = target * len(counts) + first, second % len(counts)
        table = csr_array(
            (values[trials].astype(np.float32), cells), (2 * len(counts), len(counts))
        )
        sums = ((table @ counts).reshape(2, *counts.shape) * counts).sum(axis=1, dtype=np.float64)
        return sums / np.where(self.totals > 0, self.totals, np.nan)

    def metrics(self, scored: Scored) -> Matrix:
        """(metrics, weightings); NaN where a weighting leaves a class empty."""
        from scorenorm.metrics.kernels import refine, walk

        weight = false_alarm_weight(scored.prior)
        for whole in (False, True):
            order, scores = scored.ranked(whole=whole)
            trials = self._trials.take(order, axis=0)
            cuts = _cuts(scores, min(STAGES, HELD_SUMS // self.size + 1))
            metrics, sums = np.ones((4, self.size)), np.empty((len(cuts), 2, self.size))
            given = self._counts, trials, cuts, self.totals, weight, scored.rates, metrics, sums
            if (stages := walk(*given, self._run)) or whole:
                refine(*given, scores, stages or len(cuts) - 1)
                break
        metrics[MIN_DCF] /= min(1, weight)
        metrics[:, (self.totals == 0).any(axis=0)] = np.nan
        return metrics


def _cuts(scores: Vector, stages: int) -> Indices:
    """Where the stages start and end: never within a tie, and on both sides of a long one."""
    step = max(SHORTEST_STAGE, len(scores) // stages)
    rising, marks = scores[::-1].copy(), scores[::step]
    starts = len(scores) - rising.searchsorted(marks, "right")
    ends = len(scores) - rising.searchsorted(marks, "left")
    return np.unique(np.r_[0, starts, ends[ends - starts > step], len(scores)])
