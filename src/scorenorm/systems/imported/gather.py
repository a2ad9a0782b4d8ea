"""The raw scores of a `scores` system."""

from functools import partial

from scorenorm.formats.scores import read_score_table, read_scores
from scorenorm.protocols.trials import Trials
from scorenorm.scores import RawScores
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.imported.tables import against_cohort, closeness_of, decide, imported_cohort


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
) -> None:
    trials = Trials.load(protocol)
    table = partial(read_score_table, columns=cohort_columns, option="cohort_columns")
    decisions, watchlist = decide(trials, read_scores(scores, columns=columns))
    closeness = closeness_of(trials.models, table(model_model)) if model_model else None
    cohort = imported_cohort(
        trials,
        against_cohort(trials.models, table(model_cohort)) if model_cohort else None,
        against_cohort(trials.tests, table(test_cohort)) if test_cohort else None,
        table(cohort_cohort) if cohort_cohort else None,
        cohort_speakers,
    )
    RawScores(decisions, watchlist, closeness, cohort=cohort).save(out)
