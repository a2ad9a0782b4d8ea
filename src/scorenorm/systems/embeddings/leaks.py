"""Vectors or speakers that are on two sides of an experiment, and so bias its results.

Each check returns what it found as a sentence, or None.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from scorenorm.arrays import Indices
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.formats.names import near_miss, spelt_alike
from scorenorm.formats.speakers import UtteranceInfo
from scorenorm.protocols.trials import Trials
from scorenorm.systems.embeddings.groups import Groups
from scorenorm.systems.id_prefixes import prefix_leak

Table = Mapping[str, UtteranceInfo]


def report(leak: str | None, allow_overlap: bool) -> None:
    if leak and not allow_overlap:
        raise ScorenormError(
            f"{leak} Remove them, or accept the bias with `allow_overlap: true` "
            "(--allow-overlap on the command line)."
        )
    if leak:
        warn(f"{leak} This biases the results.")


def trial_leak(
    fingerprints: Indices, models: Groups, tests: Groups, model: Indices, test: Indices
) -> str | None:
    """Trials whose test has a vector that its model was enrolled on."""
    if models.counts.max() == tests.counts.max() == 1:
        shared = np.flatnonzero(fingerprints[models.rows][model] == fingerprints[tests.rows][test])
    else:
        _, distinct = np.unique(fingerprints, return_inverse=True)
        counts = tests.counts[test]
        trial = np.repeat(np.arange(len(test)), counts)
        place = np.arange(len(trial)) + (tests.starts[test] - (np.cumsum(counts) - counts))[trial]
        enrolled = models.owners * len(fingerprints) + distinct[models.rows]
        tested = model[trial].astype(np.int64) * len(fingerprints) + distinct[tests.rows[place]]
        shared = np.unique(trial[_among(tested, enrolled)])
    pairs = [(models.ids[model[row]], tests.ids[test[row]]) for row in shared]
    # A trial that names one id twice hides nothing, and the protocol has warned of it.
    if not (hidden := [f"{left} {right}" for left, right in pairs if left != right]):
        return None
    return (
        f"{len(hidden):,} of the trials have the same vector in enrolment and test, most likely "
        f"from the same audio: {a_few(hidden)}."
    )


def watchlist_leak(fingerprints: Indices, models: Groups, tests: Groups) -> str | None:
    """The same where every model meets every test."""
    if not (shared := _sharing(tests, fingerprints, fingerprints[models.rows])):
        return None
    return (
        f"{len(shared):,} of the tests have the same vector as an enrolment utterance, most "
        f"likely from the same audio: {a_few(shared)}."
    )


def name_leak(
    role: str, outside: Iterable[str], trials: Trials, tables: Sequence[Table]
) -> str | None:
    """`outside` holds ids and speakers. `role` starts the sentence, as "A cohort"."""
    sides = trials.models, trials.tests
    names = (
        each for side in sides for each in (side.ids, side.speakers, *side.utterances.values())
    )
    theirs, ours = (_with_speakers(each, tables) for each in (outside, chain.from_iterable(names)))
    if not (shared := sorted(ours & theirs)):
        return prefix_leak(role, theirs, ours, trials)
    return (
        f"{role} must hold other speakers, but {len(shared):,} of its ids or speakers are "
        f"also in the trials: {a_few(shared)}."
    )


def refuse_near_names(
    place: str, speakers: Iterable[str], trials: Trials, tables: Sequence[Table]
) -> None:
    """One of the trials' speakers under another spelling would escape `name_leak`."""
    models, tests = trials.models, trials.tests
    ours = {*models.speakers, *tests.speakers}
    if not trials.target.any():  # without labels, ids only stand in for speakers
        ours -= {*models.ids, *tests.ids}
    ours |= models.utterances.keys()
    ids = [*tests.ids, *models.ids] if tables else []
    ours |= {table[name].speaker for table in tables for name in table.keys() & ids}
    for name, other in spelt_alike(set(speakers) - ours, ours).items():
        raise near_miss(place, name, other, " in the trials")


def vector_leak(role: str, ids: list[str], fingerprints: Indices, evaluated: Indices) -> str | None:
    """`fingerprints` are of the vectors with the `ids`, and `evaluated` of the models and tests."""
    if not (shared := dict.fromkeys(ids[row] for row in _among(fingerprints, evaluated))):
        return None
    return (
        f"{role} must hold other speakers, but {len(shared):,} of its members have the same "
        f"vector as a model or a test: {a_few(shared)}."
    )


def _with_speakers(names: Iterable[str], tables: Sequence[Table]) -> set[str]:
    """The names, and the speakers that any of the tables gives them."""
    known = set(names)
    return known.union(
        *({table[name].speaker for name in table.keys() & known} for table in tables)
    )


def _sharing(groups: Groups, fingerprints: Indices, others: Indices) -> Sequence[str]:
    return [
        groups.ids[i] for i in np.unique(groups.owners[_among(fingerprints[groups.rows], others)])
    ]


def _among(values: Indices, others: Indices) -> Indices:
    """Where `numpy.isin` is true, which is several times slower on large, sparse numbers."""
    others = np.sort(others)
    return np.flatnonzero(others.take(np.searchsorted(others, values), mode="clip") == values)
