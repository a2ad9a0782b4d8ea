"""Read and check the vectors that a protocol uses."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices
from scorenorm.backends.cosine import Cosine
from scorenorm.backends.embedded import Embedded
from scorenorm.errors import ScorenormError, warn
from scorenorm.formats.ids import locate
from scorenorm.formats.speakers import read_speakers
from scorenorm.formats.vectors import read_mean
from scorenorm.protocols.trials import Side
from scorenorm.systems.embeddings import leaks
from scorenorm.systems.embeddings.groups import Groups, VectorFile, sample_of, transformed


@dataclass(frozen=True)
class VectorSettings:
    """The keys of an `embeddings` system."""

    vectors: str
    vector_ids: str | None = None
    mean: str | None = None
    cohort: str | None = None
    cohort_ids: str | None = None
    cohort_speakers: str | None = None
    cohort_sample: int | None = None
    allow_overlap: bool = False


class _Members(NamedTuple):
    file: VectorFile
    groups: Groups
    conditions: dict[str, str]  # by member, where known


def embed(
    settings: VectorSettings,
    models: Side,
    tests: Side,
    *,
    pairs: tuple[Indices, Indices] | None,
    set_aside: Side | None = None,
    seed: int = 0,
) -> tuple[Embedded, list[str]]:
    """A protocol's vectors, ready to score, and the condition of each cohort member.

    `pairs` holds the trials' models and tests, and is None in an open set. `set_aside` is the
    protocol's own cohort, which serves where the settings name no cohort file.
    """
    file = VectorFile(settings.vectors, settings.vector_ids)
    enrolled, tested = file.groups(models, tests)
    sides = enrolled, tested
    file.require_nonzero(*sides)
    backend = Cosine()
    if settings.mean is not None:
        mean = read_mean(settings.mean)
        file.require_dimension(len(mean), settings.mean)
        backend = Cosine(mean)
    if pairs is None:
        _report(leaks.watchlist_leak(file.fingerprints, *sides), settings)
    else:
        _report(leaks.trial_leak(file.fingerprints, *sides, *pairs), settings)

    members, conditions = None, []
    if cohort := _members(settings, file, set_aside):
        if settings.cohort_sample is not None:
            cohort = cohort._replace(groups=sample_of(cohort.groups, settings.cohort_sample, seed))
        evaluated = np.concatenate([side.rows for side in sides])
        _check_members(cohort, file.fingerprints[evaluated], _names(models, tests), settings)
        vectors, [rows] = transformed(cohort.file, [cohort.groups], backend)
        members = vectors if np.array_equal(rows, np.arange(len(vectors))) else vectors[rows]
        conditions = [cohort.conditions.get(name, "") for name in cohort.groups.ids]
    vectors, (model_rows, test_rows) = transformed(file, sides, backend)
    return Embedded(backend, vectors, model_rows, test_rows, members), conditions


def _members(settings: VectorSettings, file: VectorFile, set_aside: Side | None) -> _Members | None:
    if settings.cohort is None:
        if not set_aside:
            return None
        [groups] = file.groups(set_aside)
        return _Members(file, groups, dict(zip(set_aside.ids, set_aside.conditions, strict=True)))
    own = VectorFile(settings.cohort, settings.cohort_ids, need_ids=bool(settings.cohort_speakers))
    file.require_dimension(own.values.shape[1], settings.cohort)
    if settings.cohort_speakers is None:
        return _Members(own, own.each(), {})
    known = read_speakers(settings.cohort_speakers, own.ids)
    locate(own.ids, list(known), what="speaker", path=settings.cohort_speakers)
    speech = [known[name] for name in own.ids]
    tallies = Counter((each.speaker, each.condition) for each in speech if each.condition)
    commonest = dict(pair for pair, _ in reversed(tallies.most_common()))
    return _Members(own, own.by_speaker([each.speaker for each in speech]), commonest)


def _names(*sides: Side) -> Iterable[str]:
    return chain.from_iterable(
        names for side in sides for names in (side.ids, side.speakers, *side.utterances.values())
    )


def _check_members(
    cohort: _Members, fingerprints: Indices, names: Iterable[str], settings: VectorSettings
) -> None:
    file, groups = cohort.file, cohort.groups
    file.require_nonzero(groups)
    own_names = chain(groups.ids, map(file.ids.__getitem__, groups.rows.tolist()))
    leak = leaks.cohort_name_leak(own_names, names)
    _report(leak or leaks.cohort_vector_leak(file.fingerprints, groups, fingerprints), settings)
    if repeats := len(groups.rows) - len(np.unique(file.fingerprints[groups.rows])):
        warn(f"{file.path}: {repeats:,} of the cohort's vectors repeat another, and count twice.")


def _report(leak: str | None, settings: VectorSettings) -> None:
    if leak and not settings.allow_overlap:
        raise ScorenormError(
            f"{leak} Remove them, or accept the bias with `allow_overlap: true` "
            "(--allow-overlap on the command line)."
        )
    if leak:
        warn(f"{leak} This biases the results.")
