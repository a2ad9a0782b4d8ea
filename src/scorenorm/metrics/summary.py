"""The figures of eer.csv for one set of scores."""

from functools import partial

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.errors import warn
from scorenorm.metrics.bootstrap import Resampled, TrialSpeakers, interval, resample
from scorenorm.metrics.columns import Summary
from scorenorm.metrics.detection import warn_if_flipped
from scorenorm.metrics.weighted import EER, FR_AT_FA1, MIN_DCF, MISS_AT_FA, Scored
from scorenorm.scores import MISIDENTIFIED, NONTARGET, TARGET

FEWEST_FALSE_ALARMS = 10
NO_SPREAD = "every draw gives the same figure, so these trials are too few to bound it"


def summarise(
    scores: Vector,
    labels: Indices,
    *,
    speakers: TrialSpeakers | None = None,
    open_set: bool = False,
    target_prior: float = 0.01,
    false_alarm_rate: float = 0.01,
    draws: int = 1000,
    seed: int = 0,
) -> Summary:
    """All figures of one row, with intervals if `speakers` is given.

    `labels` holds TARGET, NONTARGET or MISIDENTIFIED; the last implies `open_set`. The same
    trials, speaker names and seed give the same intervals, in whatever order they come.
    """
    judge = Judge(labels, speakers, open_set, target_prior, false_alarm_rate, draws, seed)
    if judge.misidentified and not len(judge.targets):
        warn(judge.unusable)
        return judge.blank(judge.unusable)
    scored = judge.scored(scores)
    warn_if_flipped(scored.figures[EER])
    return judge.summary(scored, judge.draws(scored))


def too_few_for_rate(nontargets: int, false_alarm_rate: float) -> str:
    """A warning if so few false alarms fit into the rate that it is measured poorly; else blank."""
    if nontargets * false_alarm_rate >= FEWEST_FALSE_ALARMS:
        return ""
    return (
        f"{nontargets:,} non-target trials are too few for a false-alarm rate of "
        f"{100 * false_alarm_rate:g} %: it takes {FEWEST_FALSE_ALARMS / false_alarm_rate:,.0f} "
        f"to see {FEWEST_FALSE_ALARMS} false alarms."
    )


class Judge:
    """Holds what all rows of scores on the same trials share, above all the draws."""

    def __init__(
        self,
        labels: Indices,
        speakers: TrialSpeakers | None,
        open_set: bool,
        target_prior: float,
        false_alarm_rate: float,
        draws: int,
        seed: int,
    ) -> None:
        self.targets = np.flatnonzero(labels == TARGET)
        self.nontargets = np.flatnonzero(labels == NONTARGET)
        self.misidentified = int(np.count_nonzero(labels == MISIDENTIFIED))
        self.open_set = open_set or self.misidentified > 0
        self.target_prior, self.false_alarm_rate = target_prior, false_alarm_rate
        self._resampled: Resampled | str = "No interval: the trials' speakers are not known."
        if speakers is not None:
            self._resampled = resample(
                speakers, labels, open_set=self.open_set, draws=draws, seed=seed
            )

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

    @property
    def no_interval(self) -> str:
        return self._resampled if isinstance(self._resampled, str) else ""

    @property
    def widening(self) -> float:
        return 1.0 if isinstance(self._resampled, str) else self._resampled.widening

    def scored(self, scores: Vector) -> Scored:
        return Scored(
            scores, self.targets, self.nontargets, self.target_prior, self.false_alarm_rate
        )

    def draws(self, scored: Scored) -> Matrix:
        """(figures, draws); without columns if there can be no interval."""
        if isinstance(self._resampled, str):
            return np.empty((len(scored.figures), 0))
        return self._resampled.weightings.figures(scored)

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

    def summary(self, scored: Scored, draws: Matrix) -> Summary:
        row, roc, figures = self.blank(self.no_interval), scored.roc, scored.figures.tolist()
        row["eer_pct"] = 100 * figures[EER]
        row["rocch_eer_pct"] = 100 * roc.rocch_eer()
        row["fr_at_fa1_pct"] = 100 * figures[FR_AT_FA1]
        row["min_dcf"] = figures[MIN_DCF]
        row["miss_at_fa_pct"] = 100 * figures[MISS_AT_FA]
        row["min_cllr"] = roc.min_cllr()
        if row["osie_pct"] is not None:
            identified_pct = 100 - row["osie_pct"]
            row["dir_at_fpr1_pct"] = identified_pct * (1 - figures[FR_AT_FA1])
            row["dir_at_fpr10_pct"] = identified_pct * (1 - roc.miss_rate_at(0.1))
        if draws.size:
            bounded = partial(bounds, widening=self.widening)
            row["eer_low_pct"], row["eer_high_pct"] = bounded(100 * draws[EER])
            row["min_dcf_low"], row["min_dcf_high"] = bounded(draws[MIN_DCF])
            row["miss_at_fa_low_pct"], row["miss_at_fa_high_pct"] = bounded(100 * draws[MISS_AT_FA])
            if None in (row["eer_low_pct"], row["min_dcf_low"], row["miss_at_fa_low_pct"]):
                row["note"] = f"An interval is blank: {NO_SPREAD}."
        return row


def bounds(draws: Vector, widening: float) -> tuple[float, float] | tuple[None, None]:
    """The interval, unless it has no width, as at an EER of 0: that would be false precision."""
    if not draws.size:
        return None, None
    low, high = interval(draws, widening)
    return (low, high) if high - low > 1e-12 else (None, None)
