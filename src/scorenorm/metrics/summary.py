"""The metrics of eer.csv for one set of scores."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.errors import warn
from scorenorm.metrics.bootstrap import TrialSpeakers, interval, resample
from scorenorm.metrics.columns import Summary
from scorenorm.metrics.detection import warn_if_flipped
from scorenorm.metrics.weighted import EER, FR_AT_FA1, MIN_DCF, MISS_AT_FA, Scored
from scorenorm.scores import MISIDENTIFIED, NONTARGET, TARGET

# An estimate's last row: 100 minus the detection and identification rate at `false_alarm_rate`.
MISS_OR_MISIDENTIFIED = 4
UNITS = np.array([100.0, 1.0, 100.0, 100.0, 100.0])  # from fractions to the tables' units
FEWEST_FALSE_ALARMS = 10  # with fewer, what depends on a false-alarm rate is rough
NO_SPREAD = "every replicate gives the same value, so these trials are too few to bound it"


def summarise(scores: Vector, labels: Indices, **settings: Any) -> Summary:
    """All metrics of one set of scores. `labels` and `settings` are those of an `Evaluator`."""
    evaluator = Evaluator(labels, **settings)
    if evaluator.misidentified and not len(evaluator.targets):
        warn(evaluator.unusable)
        return evaluator.blank(evaluator.unusable)
    scored = evaluator.scored(scores)
    warn_if_flipped(scored.metrics[EER])
    return evaluator.summary(scored, evaluator.estimate(scored))


def too_few_for_rate(nontargets: int, false_alarm_rate: float) -> str:
    """A sentence if not even one false alarm fits into the rate; else blank."""
    if (nontargets + 1) * false_alarm_rate >= 1:
        return ""
    return (
        f"{nontargets:,} non-target trials are too few for a false-alarm rate of "
        f"{100 * false_alarm_rate:g} %: one false alarm takes {1 / false_alarm_rate:,.0f}."
    )


@dataclass(eq=False)
class Evaluator:
    """Holds what all scores on the same trials share, above all the bootstrap replicates.

    The same trials, speaker names and seed give the same intervals, in whatever order they come.
    """

    labels: Indices  # TARGET, NONTARGET or MISIDENTIFIED; the last implies `open_set`
    speakers: TrialSpeakers | None = None  # without them there are no intervals
    open_set: bool = False
    target_prior: float = 0.01
    false_alarm_rate: float = 0.01
    replicates: int = 1000
    seed: int = 0

    def __post_init__(self) -> None:
        self.targets = np.flatnonzero(self.labels == TARGET)
        self.nontargets = np.flatnonzero(self.labels == NONTARGET)
        self.misidentified = int(np.count_nonzero(self.labels == MISIDENTIFIED))
        self.open_set |= self.misidentified > 0
        self.weightings, self.widening, self.no_interval = resample(
            self.speakers, self.labels, self.open_set, self.replicates, self.seed
        )

    def on(self, labels: Indices, speakers: TrialSpeakers) -> "Evaluator":
        """The same settings for other trials."""
        return replace(self, labels=labels, speakers=speakers)

    @property
    def unusable(self) -> str:
        """Why these trials have no EER; blank if they have one."""
        if not len(self.targets) and self.misidentified:
            return (
                f"No EER: all {self.misidentified:,} tests of enrolled speakers are misidentified. "
                "If the scores are distances, negate them."
            )
        for kind, trials in ("target", self.targets), ("non-target", self.nontargets):
            if not len(trials):
                return f"No EER: there are no {kind} trials."
        return ""

    def scored(self, scores: Vector) -> Scored:
        return Scored(
            scores, self.targets, self.nontargets, self.target_prior, self.false_alarm_rate
        )

    def estimate(self, scores: Vector | Scored) -> Matrix:
        """(metrics, 1 + replicates) in the tables' units: the value, then any replicates."""
        scored = scores if isinstance(scores, Scored) else self.scored(scores)
        replicates = [self.weightings.metrics(scored)] if self.weightings else []
        metrics = np.column_stack([scored.metrics, *replicates])
        return with_misidentified(metrics, self._identified) * UNITS[:, None]

    @cached_property
    def _identified(self) -> Vector:
        """The share of enrolled speakers' tests with the right winner, then its replicates."""
        right, wrong = np.array([[len(self.targets)], [self.misidentified]], float)
        if self.weightings and self.speakers and self.misidentified:
            right = np.append(right, self.weightings.totals[1])
            misidentified = self.speakers.of_test[self.labels == MISIDENTIFIED]
            wrong = np.append(wrong, self.weightings.total(misidentified))
        return right / (right + wrong)

    def summarise(self, scores: Vector) -> Summary:
        if self.unusable:
            return self.blank(self.unusable)
        scored = self.scored(scores)
        return self.summary(scored, self.estimate(scored))

    def blank(self, reason: str) -> Summary:
        enrolled = len(self.targets) + self.misidentified
        row: Summary = dict.fromkeys(Summary.__annotations__)  # type: ignore[assignment]
        row["n_target"], row["n_nontarget"] = len(self.targets), len(self.nontargets)
        row["note"] = reason
        if self.open_set and enrolled:
            row["osie_pct"] = 100 * self.misidentified / enrolled
            if not len(self.targets):
                row["dir_at_fpr1_pct"] = row["dir_at_fpr10_pct"] = 0.0
        return row

    def summary(self, scored: Scored, estimate: Matrix) -> Summary:
        row, roc = self.blank(self.no_interval), scored.roc
        values = estimate[:MISS_OR_MISIDENTIFIED, 0].tolist()
        row["eer_pct"], row["min_dcf"], row["fr_at_fa1_pct"], row["miss_at_fa_pct"] = values
        row["rocch_eer_pct"], row["min_cllr"] = 100 * roc.rocch_eer(), roc.min_cllr()
        if row["osie_pct"] is not None:
            identified_pct = 100 - row["osie_pct"]
            row["dir_at_fpr1_pct"] = identified_pct * (1 - scored.metrics[FR_AT_FA1])
            row["dir_at_fpr10_pct"] = identified_pct * (1 - roc.miss_rate_at(0.1))
        intervals = [bounds(estimate[m, 1:], self.widening) for m in (EER, MIN_DCF, MISS_AT_FA)]
        row["eer_low_pct"], row["eer_high_pct"] = intervals[0]
        row["min_dcf_low"], row["min_dcf_high"] = intervals[1]
        row["miss_at_fa_low_pct"], row["miss_at_fa_high_pct"] = intervals[2]
        if (None, None) in intervals and not self.no_interval:
            row["note"] = f"An interval is blank: {NO_SPREAD}."
        return row


def with_misidentified(metrics: Matrix, identified: Vector) -> Matrix:
    """Add the row MISS_OR_MISIDENTIFIED to (metrics, weightings). All are fractions."""
    return np.vstack([metrics, 1 - identified * (1 - metrics[MISS_AT_FA])])


def bounds(replicates: Vector, widening: float) -> tuple[float, float] | tuple[None, None]:
    """The interval, unless it has no width, as at an EER of 0: that would be false precision."""
    if not replicates.size:
        return None, None
    low, high = interval(replicates, widening)
    return (low, high) if high - low > 1e-12 else (None, None)
