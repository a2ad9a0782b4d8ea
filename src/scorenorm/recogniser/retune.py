"""Take strangers' calls from the service into a bundle's cohort and sample."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Mask
from scorenorm.errors import ScorenormError, warn
from scorenorm.norms.ranking import spans
from scorenorm.recogniser import voices
from scorenorm.recogniser.bundle import Bundle, Test
from scorenorm.recogniser.cohort import with_members
from scorenorm.recogniser.corrections import with_reference
from scorenorm.recogniser.operating_point import rescaled
from scorenorm.recogniser.sample import Origin, spread_over
from scorenorm.recogniser.sample_scores import likeness
from scorenorm.recogniser.standing import standing

FEWEST_CALLS = 20
MOST_CALLS = 20_000
MOST_MEMBERS = 1000
MOST_SUSPECTS = 0.1  # of the calls
CALLS_OF_A_VOICE, FOLDS = 5, 20


class Retuned(NamedTuple):
    bundle: Bundle
    suspects: list[int]  # the calls that were left out, since they match enrolled people
    members: int  # how many joined the cohort


def retuned(bundle: Bundle, tests: Sequence[Test]) -> Retuned:
    """The calls need no labels. The rate then holds among them, and wherever it held before."""
    bundle = with_reference(bundle)
    if bundle.reference is None:
        raise ScorenormError(
            "this bundle's sample is too small to compare new calls with. Make the bundle again, "
            "from a benchmark with more tests."
        )
    (key, system), seen = next(iter(bundle.systems.items())), dict[bytes, int]()
    for place, test in enumerate(tests):
        if not system.scorer.find(test.calls[key]):
            seen.setdefault(test.calls[key].values.tobytes(), place)
    if len(seen) < FEWEST_CALLS:
        raise ScorenormError(
            f"{len(seen):,} of the {len(tests):,} calls are new to the bundle, and at least "
            f"{FEWEST_CALLS} are needed. Give a few hundred calls of different strangers."
        )
    if repeats := len(tests) - len(seen):
        warn(f"{repeats:,} calls repeat another, or are in the bundle already. They are left out.")
    places = spread_over(np.array(list(seen.values())), MOST_CALLS)
    suspect = _suspects(bundle, [tests[place] for place in places])
    kept = [tests[place] for place in places[~suspect]]

    labels, number = bundle.labels, 1
    while f"service {number}" in labels.conditions:
        number += 1
    names = [f"service {number}, call {place + 1}" for place in range(len(kept))]
    # All calls get a fold, since one that is no member may still have a member's voice.
    members = spread_over(np.arange(len(kept)), MOST_MEMBERS)
    people = _voices(bundle, kept, members)
    folds = labels.folds.max(initial=-1) + 1 + people % FOLDS
    grown = bundle.with_tests(kept, names, f"service {number}", Origin.SERVICE, folds)
    grown = with_members(
        grown, [kept[m] for m in members], [names[m] for m in members], people[members]
    )
    joined = max(
        len(each.member_names) - len(bundle.systems[n].member_names)
        for n, each in grown.systems.items()
    )
    return Retuned(replace(rescaled(grown), edited=True), places[suspect].tolist(), joined)


def _suspects(bundle: Bundle, tests: Sequence[Test]) -> Mask:
    """The calls that stand out for some model. Being accepted shows nothing, after a drift."""
    assert bundle.reference is not None
    first, each = len(bundle.labels.speakers), np.arange(len(tests))
    trial = bundle.with_tests(tests, [""] * len(tests), "", Origin.SERVICE)
    models, highest = np.arange(len(bundle.speakers)), np.zeros(len(tests))
    if (
        not bundle.has_watchlist
    ):  # among thousands of a trial list's models, any call finds its like
        models = models[bundle.labels.model_speakers == np.array(bundle.speakers, str)]
    for batch in spans(len(models), 128):
        stands = standing(likeness(trial, models[batch], first + each), each, 0 * each)
        highest = np.maximum(highest, stands.max(axis=1))
    return (highest >= bundle.reference.own_standing) & (
        highest > np.quantile(highest, 1 - MOST_SUSPECTS)
    )


def _voices(bundle: Bundle, tests: Sequence[Test], members: Indices) -> Indices:
    """A number for each call that the calls of one person are likely to share."""
    chosen = [tests[member].calls for member in members]
    if (scores := voices.among(bundle, chosen)) is None:
        return np.zeros(len(tests), int)
    people = np.empty(len(tests), int)
    people[members] = voices.clusters(scores, len(members) // CALLS_OF_A_VOICE, "ward")
    rest = np.setdiff1d(np.arange(len(tests)), members)
    for batch in spans(len(rest), MOST_MEMBERS):
        scores = voices.among(bundle, chosen + [tests[place].calls for place in rest[batch]])
        assert scores is not None
        people[rest[batch]] = people[members[scores[len(members) :, : len(members)].argmax(axis=1)]]
    return people
