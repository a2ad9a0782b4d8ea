"""Check, transform and score the vectors that a protocol uses."""

from typing import Any, NamedTuple

import numpy as np

from scorenorm.arrays import Indices
from scorenorm.backends.condition_axes import fit_axes
from scorenorm.backends.embedded import Embedded
from scorenorm.errors import a_few, warn
from scorenorm.formats.speakers import read_speakers
from scorenorm.protocols.trials import Side, Trials
from scorenorm.scores import RawScores
from scorenorm.systems.embeddings import leaks
from scorenorm.systems.embeddings.cohort import (
    CohortSettings,
    Members,
    choose_members,
    matched_groups,
)
from scorenorm.systems.embeddings.groups import VectorSet, transformed
from scorenorm.systems.embeddings.member_table import member_table
from scorenorm.systems.embeddings.outside import Outside, look_foreign, spread_sample
from scorenorm.systems.embeddings.scorer import VectorScorer
from scorenorm.systems.embeddings.training import Trained
from scorenorm.tasks.registry import task_of


class Scored(NamedTuple):
    raw: RawScores
    embedded: Embedded  # the vectors behind it


def score_vectors(
    file: VectorSet,
    trials: Trials,
    *,
    trained: Trained,
    settings: CohortSettings,
    set_aside: Side | None = None,
    seed: int = 0,
    describe: bool = True,
) -> Scored:
    """Check a protocol's vectors for leaks, and score its trials.

    `set_aside` is the protocol's own cohort, which serves where the settings name no cohort file.
    `describe` adds what only plug-ins and learnt methods read: the cohort's table, and the axes.
    """
    models, tests, pairs = trials.models, trials.tests, task_of(trials).pairs(trials)
    enrolled, tested = file.groups(models, tests)
    sides = enrolled, tested
    file.require_nonzero(*sides)
    for source, dimension in trained.dimensions.items():
        file.require_dimension(dimension, source)
    if pairs is None:
        leaks.report(leaks.watchlist_leak(file.fingerprints, *sides), settings.allow_overlap)
    else:
        leaks.report(leaks.trial_leak(file.fingerprints, *sides, *pairs), settings.allow_overlap)

    outsiders, tables = list(trained.seen), []
    if cohort := choose_members(settings, file, set_aside, seed):
        outsiders.insert(0, _checked_cohort(cohort, own_file=bool(settings.cohort)))
        tables.append(cohort.table)
    if outsiders:
        if settings.speakers:
            tables.append(read_speakers(settings.speakers, _ids(tests, outsiders)))
            if tables[-1].keys().isdisjoint(tests.ids):
                warn(f"{settings.speakers} lists none of the tests, so it can show no overlap.")
        used = np.flatnonzero(np.bincount(np.concatenate([side.rows for side in sides])))
        for outside in outsiders:
            if not settings.exact_names:
                leaks.refuse_near_names(outside.name, outside.speakers, trials, tables)
            theirs = [*outside.ids, *outside.other_names]
            leak = leaks.name_leak(outside.role, theirs, trials, tables)
            _check_outside(outside, file, used, leak, settings)

    # All this comes first, since the transform may overwrite a file's values.
    table, axes = None, trained.axes if describe else None
    if cohort and describe:
        own = None if settings.cohort else set_aside
        table = member_table(cohort.file, cohort.groups, tables, own)
        if axes is None:
            people = np.unique(table.get("speaker", table["id"]), return_inverse=True)[1]
            axes = fit_axes(cohort.file.values, cohort.groups.rows, people[cohort.groups.owners])
    known: dict[str, Any] = {"axes": axes, "member_table": table}
    for name, side, lengths in zip(("model", "test"), sides, file.lengths(*sides), strict=True):
        known[f"{name}_lengths"] = lengths
        known[f"{name}_coordinates"] = None if axes is None else file.coordinates(axes, side)

    backend, members, speakers, conditions = trained.backend, None, None, []
    if cohort:
        vectors, [rows] = transformed(cohort.file, [cohort.groups], backend)
        members = vectors if np.array_equal(rows, np.arange(len(vectors))) else vectors[rows]
        conditions, speakers = cohort.conditions, cohort.speakers
        if column := settings.cohort_match:
            known["member_groups"], known["test_groups"] = matched_groups(cohort, tests, column)
    vectors, (model_rows, test_rows) = transformed(file, sides, backend, enrolled=True)
    embedded = Embedded(
        backend, vectors, model_rows, test_rows, members, member_speakers=speakers, **known
    )
    scorer = VectorScorer.of_protocol(embedded, file.values.shape[1], conditions, trials)
    return Scored(scorer.score_protocol(trials), embedded)


def _ids(tests: Side, outsiders: list[Outside]) -> list[str]:
    return [*tests.ids, *(name for each in outsiders for name in (*each.ids, *each.other_names))]


def _checked_cohort(cohort: Members, *, own_file: bool) -> Outside:
    """Without a file of its own, the protocol has kept its speakers apart."""
    file, groups = cohort.file, cohort.groups
    file.require_nonzero(groups)
    fingerprints = file.fingerprints[groups.rows]
    owners = [groups.ids[owner] for owner in groups.owners.tolist()]
    utterances = [file.ids[row] for row in groups.rows.tolist()]
    if len(np.unique(fingerprints)) < len(fingerprints):
        # All repeats of its own file, so that every filter and draw gives the same warning.
        rows = np.arange(len(file.ids)) if own_file else groups.rows
        _, firsts = np.unique(file.fingerprints[rows], return_index=True)
        repeats = [file.ids[row] for row in np.delete(rows, firsts)]
        warn(
            f"{file.name}: {len(repeats):,} of the cohort's vectors repeat another, and count "
            f"twice: {a_few(repeats)}. Remove them."
        )
    sample = spread_sample(file.values, groups.rows)
    speakers = groups.ids if own_file else []
    return Outside("A cohort", file.name, owners, utterances, speakers, fingerprints, sample)


def _check_outside(
    outside: Outside, file: VectorSet, rows: Indices, leak: str | None, settings: CohortSettings
) -> None:
    """`rows` are those of the models and tests, and `leak` is what their names showed."""
    evaluated = file.fingerprints[rows]
    leak = leak or leaks.vector_leak(outside.role, outside.ids, outside.fingerprints, evaluated)
    leaks.report(leak, settings.allow_overlap)
    if outside.name != file.name and look_foreign(spread_sample(file.values, rows), outside.sample):
        warn(
            f"The vectors in {outside.name} look foreign to those in {file.name}: they vary in "
            "unrelated directions, as another extractor's do. Extract both with the same model."
        )
