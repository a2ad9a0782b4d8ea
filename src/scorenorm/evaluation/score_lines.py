"""One row's scores as text, for `export` and the workflow's score files."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.errors import ScorenormError
from scorenorm.evaluation.scored_run import BASELINE, Candidate
from scorenorm.evaluation.stored_results import StoredRun
from scorenorm.formats.rows import written_ids
from scorenorm.formats.score_output import (
    Column,
    ListLayout,
    formatted_scores,
    label_column,
    lines_of,
    text_column,
)
from scorenorm.scores import NONTARGET, TARGET, UNSCORED


class Exported(NamedTuple):
    row: Candidate
    lines: Iterator[str]


def score_lines(
    run: StoredRun,
    method: str | None,
    size: int | None,
    *,
    refitted: bool = False,
    llr: bool = False,
    kind: str | None = None,
) -> Exported:
    """Without a `method`, the recommendation.

    `kind` is a layout of `formatted_scores`. Without one, a labelled run gives
    `model test score label` for each decision that counts.
    """
    trials, calibrated = run.trials(), llr or kind in ("nist", "voxsrc")
    if trials.open_set and kind in ("nist", "voxsrc"):
        raise ScorenormError(f"--format {kind} is for verification trials, not for an open set.")
    if run.unlabelled:
        row, scores, calibrator = run.submitted(method, size)
        scores = calibrator.apply(scores) if calibrated else scores
    else:
        row = run.recommended() if method is None else Candidate(method, size)
        row, scores = _measured(run, row, refitted=refitted, calibrated=calibrated)
    raw = run.artifact(run.entry["raw"])
    pairs, labels = (raw.array("model"), raw.array("test")), raw.array("label")
    if kind or run.unlabelled:
        # Every trial needs a line, and one without speech must not be accepted.
        scores = np.where(labels == UNSCORED, scores.min(), scores)
        if kind == "voxsrc" and not llr:
            scores = np.exp(-np.logaddexp(0, -scores))
        protocol = run.artifact(run.entry["protocol"])
        layout = ListLayout(*(protocol.json("layout") if "layout" in protocol else ()))
        sides = trials.models.ids, trials.tests.ids
        return Exported(row, formatted_scores(kind or "kaldi", *sides, pairs, scores, layout))
    gap, models, tests = written_ids(trials.models.ids, trials.tests.ids)
    kept = labels != UNSCORED
    ids = text_column(models, pairs[0][kept]), text_column(tests, pairs[1][kept])
    return Exported(
        row, lines_of(gap, [*ids, Column("%r", scores[kept]), label_column(labels[kept])])
    )


def _measured(
    run: StoredRun, row: Candidate, *, refitted: bool, calibrated: bool
) -> tuple[Candidate, Vector]:
    if row == BASELINE and row.method not in run.entry["methods"]:
        scores = run.decisions().score
    else:
        normalised, size = run.row(*row)
        row, scores = Candidate(row.method, size), normalised.scores(size)
    if refitted and not run.entry.get("tuning"):  # with `tune_on` there is only the one fit
        scored = run.scored()
        scores, labels = scored.training_scores(row, scored), scored.decisions.label
        classes = scores[labels == TARGET], scores[labels == NONTARGET]
        return row, Calibrator.fit(*classes).apply(scores) if calibrated else scores
    if not calibrated:
        return row, scores
    if (llrs := run.llrs(*row)) is None:
        raise ScorenormError(
            f"{row} has no calibration from held-out speakers: they are too few, or the results "
            "are from an earlier scorenorm. Run the config again, with `tune_on` or more speakers."
        )
    return row, llrs
