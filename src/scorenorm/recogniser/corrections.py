"""What is added to a newcomer's scores, so that the one threshold holds for them too.

A model of many samples, or of a poor channel, scores strangers higher than the benchmark's do. So
each is tried against the sample, in every condition, and brought to the benchmark's level.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.calibration.tails import for_few, tail_line, tail_quantile, upper_deviate
from scorenorm.errors import warn
from scorenorm.norms.ranking import spans
from scorenorm.recogniser.bundle import Bundle
from scorenorm.recogniser.reference import Reference, at, quantiles_of
from scorenorm.recogniser.sample import FEWEST_IN_CONDITION, LEEWAY, Origin, spread_over
from scorenorm.recogniser.sample_scores import likeness, score_table, tests_to_try
from scorenorm.recogniser.standing import own_standing
from scorenorm.recogniser.voices import in_sample

MOST_MODELS, MOST_MODELS_OF_FRAMES = 256, 32
MODELS_AT_ONCE = 256
MOST_HIDDEN = 2
_UNTRIED = (
    "This bundle's sample is too small to try a new model on, so the threshold may not hold for "
    "newcomers. Make the bundle again, from a benchmark with more tests, and keep its speakers: "
    "their tests are removed with them."
)


class Trial(NamedTuple):
    """Some models on some of the sample's tests. The tables are (tests, models)."""

    models: Indices
    tests: Indices
    scores: Matrix  # without corrections
    targets: Mask


def tried(bundle: Bundle, models: Indices) -> Trial:
    labels, tests = bundle.labels, tests_to_try(bundle)
    scores = score_table(bundle, models, tests) - bundle.corrections[models]
    return Trial(
        models, tests, scores, labels.speakers[tests, None] == labels.model_speakers[models]
    )


def reference_models(bundle: Bundle) -> Indices:
    """Some of the benchmark's or, once those are all removed, of the newcomers."""
    own = np.flatnonzero([name not in bundle.enrolments for name in bundle.speakers])
    frames = any(each.scorer.keeps_frames for each in bundle.systems.values())
    most = MOST_MODELS_OF_FRAMES if frames else MOST_MODELS
    return spread_over(own if len(own) else np.arange(len(bundle.speakers)), most)


def with_reference(bundle: Bundle) -> Bundle:
    """It is measured before the first change, while the models are still the benchmark's."""
    if bundle.reference or not bundle.speakers or not len(bundle.labels.speakers):
        return bundle
    return replace(bundle, reference=reference_of(bundle, tried(bundle, reference_models(bundle))))


def reference_of(bundle: Bundle, trial: Trial) -> Reference | None:
    """None if the sample is too small to try a model on."""
    labels, threshold = bundle.labels, bundle.threshold.value
    plain = labels.plain[trial.tests]
    scores, others = trial.scores[plain], ~trial.targets[plain]
    if not (usable := others.sum(axis=0) >= FEWEST_IN_CONDITION).any():
        return None
    nontargets, rate = scores[others], bundle.false_alarm_rate
    if bundle.reference:
        rate = bundle.reference.rate
    elif bundle.has_watchlist:
        rate /= len(bundle.speakers)
    else:  # a list of hard trials, as of one gender, has a threshold that fewer of all pairs pass
        rate = float(np.clip(np.mean(nontargets >= threshold - labels.margin), rate / 10, rate))
    mean, deviation = _upper_moments(scores[:, usable], others[:, usable])
    standard = ((scores[:, usable] - mean) / np.where(deviation, deviation, 1))[others[:, usable]]
    raw = likeness(bundle, trial.models, trial.tests)
    return Reference(
        rate=rate,
        level=tail_quantile(nontargets, rate),
        ceiling=threshold,
        deviations=np.array([tail_quantile(standard, min(rate * n, 0.5)) for n in (1, LEEWAY)]),
        tail=np.array(tail_line(nontargets)),
        targets=quantiles_of(scores[~others]),
        nontargets=quantiles_of(nontargets),
        raw_targets=quantiles_of(raw[trial.targets]),
        raw_nontargets=quantiles_of(raw[~trial.targets]),
        own_standing=own_standing(labels, trial.models, trial.tests, raw, rate),
    )


def corrected(bundle: Bundle, models: Indices) -> Bundle:
    """With new corrections for these models."""
    if (reference := bundle.reference) is None:
        warn(_UNTRIED)
        return bundle
    corrections, handicaps = bundle.corrections.copy(), bundle.handicaps.copy()
    for batch in spans(len(models), MODELS_AT_ONCE):
        trial = tried(bundle, own := models[batch])
        speakers = bundle.labels.speakers[trial.tests]
        for column, names in enumerate(in_sample(bundle, own)):  # enrolled under another name too
            trial.targets[:, column] |= np.isin(speakers, names)
        corrections[own] = _corrections(bundle, reference, trial)
        if bundle.has_watchlist:
            handicaps[own] = _handicaps(bundle, reference, trial)
    return replace(bundle, corrections=corrections, handicaps=handicaps)


def _corrections(bundle: Bundle, reference: Reference, trial: Trial) -> Vector:
    reach = np.full(len(trial.models), -np.inf)  # the score that its non-targets pass at the rate
    for group in bundle.labels.groups:
        own = group.tests[trial.tests]
        usable = (~trial.targets[own]).sum(axis=0) >= FEWEST_IN_CONDITION
        if not usable.any():
            continue
        scores, others = trial.scores[own][:, usable], ~trial.targets[own][:, usable]
        if group.origin == Origin.SERVICE:  # its best few may be the person's own, unrecognised
            scores = np.minimum(scores, _highest_but(scores, others, MOST_HIDDEN))
        mean, deviation = _upper_moments(scores, others)
        z = reference.deviations[int(group.leeway > 1)]
        if bundle.has_watchlist:  # too far out to be measured, and the threshold is set anew anyway
            z = upper_deviate(reference.rate * group.leeway)
        # One person's tests score alike, so it is people that count.
        level = mean + deviation * for_few(z, bundle.labels.people(trial.tests[own]))
        if bundle.has_watchlist:  # whatever its moments, no model may take half the false alarms
            allowed = int(own.sum() * bundle.false_alarm_rate * group.leeway / 2)
            level = np.maximum(level, _highest_but(scores, others, allowed))
        reach[usable] = np.maximum(reach[usable], level)
    if not np.isfinite(reach).all():
        warn(_UNTRIED)
    # Never upwards: a model of a channel that the sample lacks scores it low, but not its like.
    return np.minimum(reference.ceiling - reach, 0)


def _handicaps(bundle: Bundle, reference: Reference, trial: Trial) -> Vector:
    """A winner is chosen by raw scores, so a model whose channel raises those would rob others."""
    raw, highest = likeness(bundle, trial.models, trial.tests), np.full(len(trial.models), -np.inf)
    for group in bundle.labels.groups:
        own = group.tests[trial.tests]
        others = ~trial.targets[own]
        mean, deviation = _upper_moments(raw[own], others)
        usable = others.sum(axis=0) >= FEWEST_IN_CONDITION
        highest = np.where(usable, np.maximum(highest, mean + 2 * deviation), highest)
    unit = bundle.systems[""].spread if "" in bundle.systems else 1
    return unit * np.minimum(at(reference.raw_nontargets, 0.99) - highest, 0)


def _highest_but(scores: Matrix, counted: Mask, skipped: int) -> Vector:
    return np.sort(np.where(counted, scores, -np.inf), axis=0)[-1 - skipped]


def _upper_moments(scores: Matrix, counted: Mask) -> tuple[Vector, Vector]:
    """Each column's mean, and a deviation from the scores above it alone."""
    count = np.maximum(counted.sum(axis=0), 1)
    mean = scores.sum(axis=0, where=counted) / count
    squares = (np.maximum(scores - mean, 0) ** 2).sum(axis=0, where=counted)
    return mean, np.sqrt(2 * squares / count)
