"""Vectors or speakers that are on two sides of an experiment, and so bias its results.

Each check returns what it found as a sentence, or None.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from scorenorm.arrays import Indices
from scorenorm.errors import a_few
from scorenorm.systems.embeddings.groups import Groups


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


def cohort_name_leak(cohort: Iterable[str], evaluated: Iterable[str]) -> str | None:
    """The arguments are ids and speakers."""
    if not (shared := sorted(set(cohort).intersection(evaluated))):
        return None
    return (
        f"A cohort must hold other speakers, but {len(shared):,} of its ids or speakers are "
        f"also in the trials: {a_few(shared)}."
    )


def cohort_vector_leak(fingerprints: Indices, members: Groups, evaluated: Indices) -> str | None:
    """`fingerprints` are of the members' file, and `evaluated` of the models and tests."""
    if not (shared := _sharing(members, fingerprints, evaluated)):
        return None
    return (
        f"A cohort must hold other speakers, but {len(shared):,} of its members have the same "
        f"vector as a model or a test: {a_few(shared)}."
    )


def _sharing(groups: Groups, fingerprints: Indices, others: Indices) -> Sequence[str]:
    return [
        groups.ids[i] for i in np.unique(groups.owners[_among(fingerprints[groups.rows], others)])
    ]


def _among(values: Indices, others: Indices) -> Indices:
    """Where `numpy.isin` is true, which is several times slower on large, sparse numbers."""
    others = np.sort(others)
    return np.flatnonzero(others.take(np.searchsorted(others, values), mode="clip") == values)
