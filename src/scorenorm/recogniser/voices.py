"""Whose voice a new enrolment has: one in the sample or the cohort, an enrolled one, or several."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix
from scorenorm.calibration.tails import upper_deviate
from scorenorm.errors import WarningTally
from scorenorm.norms.ranking import spans
from scorenorm.recogniser.bundle import Bundle, Test
from scorenorm.recogniser.reference import Reference, at
from scorenorm.recogniser.sample import Origin, spread_over
from scorenorm.recogniser.sample_scores import likeness
from scorenorm.recogniser.standing import numbered, standing
from scorenorm.scores import Pairs
from scorenorm.systems.scorer import Call
from scorenorm.tasks.registry import OPEN_SET

Calls = Sequence[Mapping[str, Call]]  # one person's samples, each as every system has read it

MODELS_AT_ONCE = 128
MOST_COMPARED = 200  # of one person's samples
RIVALS = 4
DOUBT = 3e-4  # the chance that one sample is wrongly taken for someone who is enrolled


class Double(NamedTuple):
    model: int
    is_sure: bool


def in_sample(bundle: Bundle, models: Indices) -> Iterator[list[str]]:
    """For each model, the speakers of the sample who have its voice.

    The benchmark's speakers are distinct, so one at most is among them, as among the cohort's.
    """
    labels, reference = bundle.labels, bundle.reference
    for batch in spans(len(models), MODELS_AT_ONCE):
        found: list[list[str]] = [[] for _ in models[batch]]
        service = labels.origins == Origin.SERVICE
        for tests in map(
            np.flatnonzero, (labels.folds < 0, (labels.folds >= 0) & ~service, service)
        ):
            if reference is None or not len(tests):
                continue
            names, people = np.unique(labels.speakers[tests], return_inverse=True)
            raw = likeness(bundle, models[batch], tests)
            stands = standing(raw, people, numbered(labels.conditions[tests]))
            same = stands >= reference.own_standing
            if not service[tests[0]]:
                same &= stands == stands.max(axis=0)
            if labels.folds[tests[0]] >= 0 and not service[tests[0]]:
                same &= _is_high(reference, raw, people)
            for own, column in zip(found, same.T, strict=True):
                own += names[column].tolist()
        yield from found


def in_cohort(bundle: Bundle, models: Indices) -> dict[str, Mask]:
    """Each system's members that have the voice of one of the models, as (members, models)."""
    reference, found = bundle.reference, {}
    for name, system in bundle.systems.items():
        scores, speakers, conditions = system.scorer.members_for(models)
        found[name] = np.zeros(scores.shape, bool)
        if reference is None or not len(scores):
            continue
        people = numbered(speakers)
        same = standing(scores, people, numbered(conditions)) >= reference.own_standing
        if len(bundle.systems) == 1:
            same &= _is_high(reference, scores / system.spread, people)
        found[name] = same[people]
    return found


def double_of(bundle: Bundle, model: int, calls: Calls, others: Indices) -> Double | None:
    """The one of the models `others` that accepts the samples of `model` as well as its own."""
    if (reference := bundle.reference) is None or not len(others):
        return None
    calls = [calls[place] for place in spread_over(np.arange(len(calls)), 10)]
    raws = [each.scorer.score([c[n] for c in calls], None) for n, each in bundle.systems.items()]
    tables = [raw.watchlist for raw in raws if raw.watchlist is not None]
    pooled = OPEN_SET.pooled(tables, [each.spread for each in bundle.systems.values()])
    ranked = others[np.argsort(-(pooled.mean(axis=0) + bundle.handicaps)[others])]
    _, firsts = np.unique(bundle.labels.model_speakers[ranked], return_index=True)
    rivals = ranked[np.sort(firsts)[:RIVALS]]
    own, typical = bundle.measures.of_models[model], bundle.measures.typical[1]
    tests = [Test(dict(call), np.where(np.isnan(own), typical, own)) for call in calls]
    pairs = Pairs(np.tile(rivals, len(tests)), np.arange(len(tests)).repeat(len(rivals)))
    with WarningTally(silent=True):  # of details that no enrolment needs
        scores = bundle.score(tests, pairs)[1].reshape(len(tests), -1).mean(axis=0)
    best, *rest = np.sort(scores)[::-1].tolist()
    if not best >= max(bundle.threshold.value, at(reference.targets, 0.1)):
        return None
    # A mean of several samples' scores strays less far than one score.
    doubt = DOUBT * min(len(calls), 3) ** 3 / len(others)
    is_rare = best >= reference.tail[0] + reference.tail[1] * upper_deviate(doubt)
    # A channel that the sample lacks raises the scores of all who share it, and not of one alone.
    lead = (at(reference.targets, 0.5) - at(reference.nontargets, 0.9)) / 3
    is_alone = not rest or best - rest[0] >= lead
    return Double(int(rivals[scores.argmax()]), is_rare and is_alone)


def other_voice(bundle: Bundle, calls: Calls) -> list[int]:
    """Some samples that are surely of another person than the rest, or none."""
    if (reference := bundle.reference) is None or len(calls) < 2:
        return []
    places = spread_over(np.arange(len(calls)), MOST_COMPARED)
    scores = among(bundle, [calls[place] for place in places])
    if scores is None or np.isnan(reference.raw_targets[0]):
        return []
    apart = clusters(scores, 2, "average") == 0
    apart = apart if 2 * apart.sum() <= len(apart) else ~apart
    across = scores[np.ix_(apart, ~apart)].mean()
    # One poor sample may score as low as any target. Several that agree with each other do not.
    rarity = min(0.002 * (apart.sum() ** 2 - 1), 0.03)
    middle, lower = at(reference.raw_targets, 0.5), at(reference.raw_targets, 0.16)
    # Where the targets are few, their lowest says little, so a normal tail continues them.
    lowest = middle - upper_deviate(max(rarity, 0.001)) * (middle - lower)
    low = min(at(reference.raw_targets, rarity), lowest, at(reference.raw_nontargets, 0.9))
    overall = scores[~np.eye(len(scores), dtype=bool)].mean()
    crowd = min(at(reference.raw_targets, 0.05), at(reference.raw_nontargets, 0.8))
    is_mixed = apart.any() and (across < low or (len(scores) >= 5 and overall < crowd))
    return places[apart].tolist() if is_mixed else []


def among(bundle: Bundle, calls: Calls) -> Matrix | None:
    """Each call's `likeness` to each other, if every system can tell without training a model."""
    total = np.zeros((len(calls), len(calls)))
    for name, system in bundle.systems.items():
        if (scores := system.scorer.likeness_among([call[name] for call in calls])) is None:
            return None
        total += scores / system.spread
    return total


def clusters(scores: Matrix, count: int, method: str) -> Indices:
    """Numbers from 0 for `count` groups of alike calls, from their (calls, calls) scores."""
    from scipy.cluster.hierarchy import cut_tree, linkage  # slow to import, and `apply` needs none

    pairs = scores[np.triu_indices(len(scores), 1)]
    return cut_tree(linkage(np.sqrt(pairs.max() - pairs), method), count)[:, 0]


def _is_high(reference: Reference, raw: Matrix, people: Indices) -> Mask:
    """Whether each person's best score is like a target's. A small cohort's standing is rough."""
    best = np.full((people.max() + 1, raw.shape[1]), -np.inf)
    np.maximum.at(best, people, raw)
    return ~(best < at(reference.raw_targets, 0.1))
