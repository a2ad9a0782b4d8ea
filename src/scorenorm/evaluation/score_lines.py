"""The scores behind a row of eer.csv as text, for `export` and the workflow's score files."""

from collections.abc import Iterator

from scorenorm.evaluation.scored_run import Candidate
from scorenorm.evaluation.stored_results import StoredRun
from scorenorm.formats.rows import written_ids
from scorenorm.scores import LABEL_NAMES, UNSCORED


def score_lines(
    run: StoredRun, method: str, cohort_size: int | None, *, refitted: bool = False
) -> Iterator[str]:
    """`model test score label` for each decision that counts."""
    normalised, cohort_size = run.row(method, cohort_size)
    trials, decisions = run.trials(), run.decisions()
    gap, models, tests = written_ids(trials.models.ids, trials.tests.ids)
    scores = normalised.scores(cohort_size)
    if refitted and not run.entry.get("tuning"):  # with `tune_on` there is only the one fit
        scored = run.scored()
        scores = scored.training_scores(Candidate(method, cohort_size), scored)
    columns = decisions.model, decisions.test, scores, decisions.label
    return (
        f"{models[model]}{gap}{tests[test]}{gap}{score!r}{gap}{LABEL_NAMES[label]}\n"
        for model, test, score, label in zip(*(column.data for column in columns), strict=True)
        if label != UNSCORED
    )
