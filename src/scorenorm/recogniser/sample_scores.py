"""A bundle's scores on its own sample. No test ever meets its own voice in the cohort."""

from collections.abc import Iterator

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.norms.needs import Need
from scorenorm.norms.ranking import spans
from scorenorm.recogniser.bundle import Bundle
from scorenorm.recogniser.cohort import members_named, without_members
from scorenorm.recogniser.sample import spread_over
from scorenorm.scores import Pairs

SCORES_AT_ONCE = 2**22
PAIRS_AT_ONCE = 2**18
MOST_TRIED = 3000  # of one group's tests, against each model


def winners(bundle: Bundle) -> tuple[Indices, Vector]:
    """Each test's best model, and its score."""
    count = len(bundle.labels.speakers)
    models, scores = np.empty(count, int), np.empty(count)
    for own, places in _by_fold(bundle, np.arange(count)):
        for batch in spans(len(places), SCORES_AT_ONCE // len(bundle.speakers)):
            tests = places[batch]
            raws = {name: each.scorer.score_sample(tests) for name, each in own.systems.items()}
            pairs, raws = own.decided(raws)
            models[tests] = pairs.model
            scores[tests] = own.normalised(raws, own.measures.of_sample[tests])
    return models, scores


def score_table(bundle: Bundle, models: Indices, tests: Indices) -> Matrix:
    """What `verify` gives each pair, as (tests, models)."""
    table = np.empty((len(tests), len(models)))
    for own, places in _by_fold(bundle, tests):
        at_once = min(PAIRS_AT_ONCE // len(models), SCORES_AT_ONCE // len(bundle.speakers))
        for batch in spans(len(places), max(at_once, 1)):
            chosen = tests[places[batch]]
            pairs = Pairs(np.tile(models, len(chosen)), np.arange(len(chosen)).repeat(len(models)))
            raws = {
                name: each.scorer.score_sample(chosen, pairs) for name, each in own.systems.items()
            }
            scores = own.normalised(raws, own.measures.of_sample[chosen])
            table[places[batch]] = scores.reshape(len(chosen), -1)
    return table


def likeness(bundle: Bundle, models: Indices, tests: Indices) -> Matrix:
    """Raw scores, which no cohort changes, as (tests, models). A fusion's members are summed."""
    first, *others = (
        each.scorer.likeness(models, tests) / each.spread for each in bundle.systems.values()
    )
    return sum(others, first)


def tests_to_try(bundle: Bundle) -> Indices:
    """Enough tests of each group to show how a model scores other people."""
    needs = {need for each in bundle.systems.values() for need in each.scorer.needs}
    meets_all = Need.WATCHLIST in needs and len(bundle.speakers) > 200
    most = MOST_TRIED // 6 if meets_all else MOST_TRIED
    chosen = [spread_over(np.flatnonzero(group.tests), most) for group in bundle.labels.groups]
    return np.unique(np.concatenate(chosen))


def _by_fold(bundle: Bundle, tests: Indices) -> Iterator[tuple[Bundle, Indices]]:
    """Places in `tests`, with the bundle whose cohort lacks their speakers."""
    labels = bundle.labels
    for fold in np.unique(labels.folds[tests]).tolist():
        speakers = labels.speakers[labels.folds == fold].tolist() if fold >= 0 else []
        own = without_members(bundle, members_named(bundle, speakers))
        yield own, np.flatnonzero(labels.folds[tests] == fold)
