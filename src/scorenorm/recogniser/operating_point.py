"""The threshold and the calibration that a bundle's sample gives, and the errors to expect."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Mask, Vector
from scorenorm.calibration.bounds import LlrBounds
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.calibration.tails import gumbel_quantile, tail_quantile
from scorenorm.calibration.threshold import Threshold
from scorenorm.errors import ScorenormError, warn
from scorenorm.recogniser import sample_scores
from scorenorm.recogniser.bundle import Bundle
from scorenorm.recogniser.corrections import corrected, reference_models, reference_of, tried
from scorenorm.recogniser.sample import FEWEST_FALSE_ALARMS, Group, Origin

FEWEST_TARGETS = 10
MOST_OF_ONE = 25  # one stranger's further tests add little to what is known


class Outcomes(NamedTuple):
    """The sample's decisions: each test's winner, or some models on each test."""

    tests: Indices
    scores: Vector
    targets: Mask  # rightly identified
    misidentified: Mask
    nontargets: Mask

    def miss_rate(self, threshold: Threshold, tests: Mask) -> float:
        due = (self.targets | self.misidentified) & tests[self.tests]
        found = self.targets & threshold.accepts(self.scores)
        return float(1 - found[due].mean()) if due.any() else np.nan


def outcomes_of(bundle: Bundle) -> Outcomes:
    labels = bundle.labels
    if bundle.has_watchlist:
        winners, scores = sample_scores.winners(bundle)
        # A stranger who is now enrolled gives no targets: their tests may be what they enrolled on.
        known, right = ~labels.unknown, labels.model_speakers[winners] == labels.speakers
        return Outcomes(
            np.arange(len(scores)), scores, known & right, known & ~right, labels.strangers
        )
    trial = tried(bundle, reference_models(bundle))
    scores, same = (trial.scores + bundle.corrections[trial.models]).ravel(), trial.targets.ravel()
    tests = trial.tests.repeat(len(trial.models))
    return Outcomes(tests, scores, same & ~labels.unknown[tests], np.zeros_like(same), ~same)


def miss_rate_of(bundle: Bundle) -> float:
    """A bundle of format 1 has recorded none, but an open set's sample shows it."""
    if np.isnan(bundle.miss_rate) and bundle.has_watchlist:
        return outcomes_of(bundle).miss_rate(bundle.threshold, bundle.labels.plain)
    return bundle.miss_rate


def refitted(bundle: Bundle) -> Bundle:
    """With the threshold and the calibration of its present watchlist.

    In verification a trial's score does not depend on who else is enrolled, so they stay.
    """
    if not bundle.has_watchlist:
        return bundle
    labels, rate = bundle.labels, bundle.false_alarm_rate
    if not (labels.strangers & (labels.plain | (labels.origins == Origin.SERVICE))).any():
        raise ScorenormError(
            "every stranger in the bundle's sample would be enrolled, which leaves none to set "
            "the threshold on. Run the benchmark with these speakers in the gallery."
        )
    if shortage := labels.shortage(rate):
        warn(shortage)
    found = outcomes_of(bundle)
    levels = [_level(bundle, group, found.scores) for group in labels.groups]
    if (plain := labels.strangers & labels.plain).any():
        levels.append(Threshold.fit(found.scores[plain], rate).value + labels.margin)
    return _calibrated(bundle, Threshold(max(levels)), found)


def rescaled(bundle: Bundle) -> Bundle:
    """After a change to the cohort or the sample, which moves every model's scores."""
    if (old := bundle.reference) is None or not bundle.speakers:
        return refitted(bundle)
    trial, labels = tried(bundle, reference_models(bundle)), bundle.labels
    new = reference_of(bundle, trial) or old
    ceiling = old.ceiling + new.level - old.level
    for group in labels.groups:
        own = group.tests[trial.tests]
        if (
            group.origin == Origin.SERVICE
            and (scores := trial.scores[own][~trial.targets[own]]).size
        ):
            ceiling = max(ceiling, tail_quantile(scores, new.rate))
    bundle = replace(bundle, reference=replace(new, ceiling=ceiling))
    bundle = corrected(bundle, np.array([*map(bundle.model_of, bundle.enrolments)], int))
    if bundle.has_watchlist:
        return refitted(bundle)
    # The sample's pairs are not the benchmark's trials, so its calibration only moves.
    moved, last = ceiling - bundle.threshold.value, bundle.calibrator
    due = trial.targets & labels.plain[trial.tests, None]
    worse = (
        np.mean(trial.scores[due] < ceiling) - np.mean(old.targets < old.ceiling)
        if due.any()
        else 0
    )
    return replace(
        bundle,
        threshold=Threshold(ceiling),
        calibrator=Calibrator(last.slope, last.offset - last.slope * moved),
        miss_rate=float(np.clip(bundle.miss_rate + worse, 0, 1)),
    )


def _level(bundle: Bundle, group: Group, scores: Vector) -> float:
    """The group's quantile. The fewer false alarms it holds, the more a fitted tail counts."""
    own = group.tests & bundle.labels.strangers
    if not own.any():
        return -np.inf
    rate = min(bundle.false_alarm_rate * group.leeway, 0.5)
    expected = rate * min(own.sum(), MOST_OF_ONE * bundle.labels.people(own))
    counted, fitted = Threshold.fit(scores[own], rate).value, gumbel_quantile(scores[own], rate)
    if expected >= FEWEST_FALSE_ALARMS:
        return counted
    if fitted < counted:  # only the service's best few calls may be enrolled people's
        return fitted if group.origin == Origin.SERVICE else counted
    return float(fitted + expected / FEWEST_FALSE_ALARMS * (counted - fitted))


def _calibrated(bundle: Bundle, threshold: Threshold, found: Outcomes) -> Bundle:
    """The calibration is fitted anew if it can be, and otherwise moves with the threshold."""
    labels, last = bundle.labels, bundle.calibrator
    moved = threshold.value - bundle.threshold.value
    bundle = replace(
        bundle, threshold=threshold, miss_rate=found.miss_rate(threshold, labels.plain)
    )
    real = labels.plain | (labels.origins == Origin.SERVICE)
    classes = found.scores[found.targets & real], found.scores[found.nontargets & real]
    if len(classes[0]) >= FEWEST_TARGETS and (fitted := Calibrator.fit(*classes)).slope > 0:
        return replace(bundle, calibrator=fitted, bounds=LlrBounds.fit(*map(fitted.apply, classes)))
    warn(
        "Too few of the benchmark's enrolled speakers are still identified to calibrate on, so "
        "`llr` only moves with the threshold, and is rough. The threshold itself is sound."
    )
    return replace(bundle, calibrator=Calibrator(last.slope, last.offset - last.slope * moved))
