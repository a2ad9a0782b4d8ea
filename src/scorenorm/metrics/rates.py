"""The error rates at one fixed threshold, with intervals that allow for shared speakers."""

from typing import Any, NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Mask
from scorenorm.metrics.bootstrap import FEWEST_SPEAKERS, TrialSpeakers
from scorenorm.scores import NONTARGET, TARGET


class ErrorRate(NamedTuple):
    """In percent. `note` says why there is no interval."""

    value: float | None
    low: float | None = None
    high: float | None = None
    note: str = ""


def actual_rates(
    accepted: Mask, labels: Indices, speakers: TrialSpeakers | None, *, open_set: bool
) -> tuple[dict[str, Any], str]:
    """The columns `actual_fa_pct` and `actual_fr_pct` with their intervals, and a note.

    A class without trials has blanks. Without `speakers` there are no intervals.
    """
    columns: dict[str, Any] = {}
    notes = []
    for name, label, errors in ("fa", NONTARGET, accepted), ("fr", TARGET, ~accepted):
        trials = np.flatnonzero(labels == label)
        among = speakers and speakers.among(trials)
        if among and open_set:  # the watchlist is fixed, so only the tests' speakers are a sample
            among = TrialSpeakers(among.names, among.of_test, among.of_test)
        *values, note = error_rate(errors[trials], among)
        names = f"actual_{name}_pct", f"actual_{name}_low_pct", f"actual_{name}_high_pct"
        columns |= dict(zip(names, values, strict=True))
        notes += [f"No interval of `{names[0]}`: {note}."] if note else []
    return columns, " ".join(notes)


def error_rate(errors: Mask, speakers: TrialSpeakers | None) -> ErrorRate:
    """The share of trials with an error, and its 95 % interval.

    The interval is Clopper and Pearson's for as many independent trials as would give the same
    variance, after Korn and Graubard, "Confidence Intervals for Proportions with Small Expected
    Number of Positive Counts Estimated from Survey Data", Survey Methodology, 1998. Unlike a
    bootstrap's, it has a width even if no error was seen.
    """
    from scipy.special import betaincinv, ndtri, stdtrit  # slow to import

    if not len(errors):
        return ErrorRate(None)
    rate = float(errors.mean())
    if speakers is None:
        return ErrorRate(100 * rate)
    if (count := speakers.scarcer_side()) < FEWEST_SPEAKERS:
        note = f"it needs {FEWEST_SPEAKERS} speakers, and there are {count}"
        return ErrorRate(100 * rate, note=note)
    # Without errors nothing shows how alike a speaker's trials are, so each speaker counts once.
    trials = float(count)
    if 0 < rate < 1:
        binomial = rate * (1 - rate)
        variance = max(_variance(errors, speakers) * count / (count - 1), binomial / len(errors))
        trials = binomial / variance * (ndtri(0.975) / stdtrit(count - 1, 0.975)) ** 2
    wrong, right = rate * trials, (1 - rate) * trials
    low = betaincinv(wrong, right + 1, 0.025) if wrong else 0
    high = betaincinv(wrong + 1, right, 0.975) if right else 1
    return ErrorRate(100 * rate, 100 * float(low), 100 * float(high))


def _variance(errors: Mask, speakers: TrialSpeakers) -> float:
    """Of the error rate, if any two trials that share a speaker may be correlated."""
    residuals, count = errors - errors.mean(), len(speakers.names)
    first = np.minimum(speakers.of_model, speakers.of_test, dtype=np.int64)
    second = np.maximum(speakers.of_model, speakers.of_test)
    two = first != second
    by_speaker = np.bincount(first, residuals, count)
    by_speaker += np.bincount(second[two], residuals[two], count)
    _, pair = np.unique(first[two] * count + second[two], return_inverse=True)
    by_pair = np.bincount(pair, residuals[two])  # counted above under both of its speakers
    return float(by_speaker @ by_speaker - by_pair @ by_pair) / len(errors) ** 2
