"""The raw scores of a `scores` system: another toolkit's files, joined to the trials by id."""

from functools import partial

import numpy as np

from scorenorm.arrays import Matrix
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.formats.ids import locate, positions
from scorenorm.formats.scores import ScoreList, ScoreTable, read_score_table, read_scores
from scorenorm.formats.speakers import read_speakers
from scorenorm.protocols.trials import Side, Trials
from scorenorm.scores import Decisions, RawScores, StoredCohort
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.embeddings.leaks import name_leak, refuse_near_names, report
from scorenorm.tasks.registry import task_of


def import_scores(
    out: ArtifactWriter,
    *,
    protocol: Artifact,
    scores: str,
    columns: str | None,
    model_cohort: str | None,
    test_cohort: str | None,
    cohort_cohort: str | None,
    model_model: str | None,
    cohort_columns: str | None,
    cohort_speakers: str | None,
    speakers: str | None,
    allow_overlap: bool,
    exact_names: bool,
) -> None:
    """`speakers` is the experiment's table, which may name the cohort's speakers too."""
    trials = Trials.load(protocol)
    table = partial(read_score_table, columns=cohort_columns, option="cohort_columns")
    decisions, watchlist = _decisions(trials, read_scores(scores, columns=columns))
    closeness = _closeness(trials.models, table(model_model)) if model_model else None
    of_models = _cohort_scores(trials.models, table(model_cohort)) if model_cohort else None
    of_tests = _cohort_scores(trials.tests, table(test_cohort)) if test_cohort else None
    out.json("cohort/ids", (of_models or of_tests or [[]])[0])  # `tune_on` compares them
    cohort = _cohort(
        trials,
        of_models,
        of_tests,
        table(cohort_cohort) if cohort_cohort else None,
        cohort_speakers,
        speakers,
        allow_overlap,
        exact_names,
    )
    raw = RawScores(decisions, watchlist, closeness, cohort=cohort)
    task_of(trials).decide(raw, trials).save(out)


def _decisions(trials: Trials, scores: ScoreList) -> tuple[Decisions, Matrix | None]:
    """The trials' scores or, in an open set, the (tests, models) score matrix."""
    ids = trials.models.ids, trials.tests.ids
    if pairs := task_of(trials).pairs(trials):
        rows = (
            scores.rows_in_order(len(pairs[0])) if scores.is_bare else scores.rows_of(*ids, *pairs)
        )
        if scores.label is not None and (odd := (scores.label[rows] == 1) != trials.target).any():
            warn(
                f"{scores.name}: {odd.sum():,} of its labels differ from the trials', which are "
                "used. Check that both are of one list, and that `columns` names the right score."
            )
        return Decisions.of_pairs(pairs, scores.score[rows]), None
    test, model = np.indices((len(trials.tests), len(trials.models)), np.int32)
    watchlist = scores.score[scores.rows_of(*ids, model.ravel(), test.ravel())].reshape(test.shape)
    return Decisions.of_pairs(None), watchlist


def _closeness(models: Side, table: ScoreTable) -> Matrix:
    scores = table.square(models.ids, np.arange(len(models)))
    return (scores + scores.T) / 2


def _cohort_scores(side: Side, table: ScoreTable) -> tuple[list[str], Matrix]:
    """The sorted cohort ids, and the side's scores on them. Either column order is read."""
    wanted = set(side.ids)
    table = max(table, table.transposed(), key=lambda way: len(wanted.intersection(way.row_ids)))
    members = sorted(table.column_ids)
    return members, table.part(side.ids, members)


def _cohort(
    trials: Trials,
    models: tuple[list[str], Matrix] | None,
    tests: tuple[list[str], Matrix] | None,
    among: ScoreTable | None,
    cohort_speakers: str | None,
    speakers: str | None,
    allow_overlap: bool,
    exact_names: bool,
) -> StoredCohort | None:
    """A side without a file gets no columns: the config check refuses the methods that read it."""
    if not (given := models or tests):
        return None
    members = given[0]
    if models and tests and (odd := sorted(set(models[0]) ^ set(tests[0]))):
        raise ScorenormError(
            f"`model_cohort` and `test_cohort` must use one cohort, but only one of them has "
            f"{a_few(odd)}. Score both against the same members, or make two systems."
        )
    names, tables = members, []
    if cohort_speakers is not None:
        tables.append(known := read_speakers(cohort_speakers, members))
        locate(members, list(known), what="speaker", path=cohort_speakers)
        names = [known[member].speaker for member in members]
    if speakers is not None:
        tables.append(read_speakers(speakers, [*trials.tests.ids, *members]))
    if not exact_names:
        refuse_near_names(cohort_speakers or "the cohort", names, trials, tables)
    report(name_leak("A cohort", members, trials, tables), allow_overlap)
    groups = np.unique(positions(names, names), return_inverse=True)[1]
    return StoredCohort(
        models[1] if models else np.empty((len(trials.models), 0), np.float32),
        tests[1] if tests else np.empty((len(trials.tests), 0), np.float32),
        among.square(members, groups) if among else None,
        groups,
    )
