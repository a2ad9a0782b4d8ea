"""Figures by the test's gender and condition."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from scorenorm.arrays import Indices
from scorenorm.errors import warn
from scorenorm.evaluation.scored_run import ScoredRun
from scorenorm.metrics.summary import Judge

MOST_GROUPS = 30


def group_records(
    run: ScoredRun, sizes: Mapping[str, int | None], judge_of: Callable[[Indices], Judge]
) -> Iterator[dict[str, Any]]:
    """`sizes` holds each method's size, and `judge_of` gives the judge of some of the trials."""
    for by, group, trials in _groups(run):
        judge = judge_of(trials)
        for method, size in sizes.items():
            summary = judge.blank(judge.unusable)
            if not judge.unusable:
                scored = judge.scored(run.scores(method, size)[trials])
                summary = judge.summary(scored, judge.draws(scored))
            yield {"method": method, "cohort_size": size, "by": by, "group": group, **summary}


def _groups(run: ScoredRun) -> Iterator[tuple[str, str, Indices]]:
    tests = run.trials.tests
    for by, of_tests in ("gender", tests.genders), ("condition", tests.conditions):
        counts = Counter(sorted(filter(None, of_tests)))
        if len(counts) < 2:
            continue
        if len(counts) > MOST_GROUPS:
            warn(f"Figures by {by} cover the {MOST_GROUPS} commonest of {len(counts):,} values.")
        for group in sorted(name for name, _ in counts.most_common(MOST_GROUPS)):
            member = np.array([name == group for name in of_tests])
            yield by, group, np.flatnonzero(member[run.decisions.test])
