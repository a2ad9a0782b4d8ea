"""Metrics on groups of trials, by a column that describes their tests."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Vector
from scorenorm.errors import warn
from scorenorm.evaluation.columns import group_columns
from scorenorm.evaluation.scored_run import ScoredRun

MOST_GROUPS = 30
BINS = 4  # of a numeric column that has more than twice as many values


def groups_of(run: ScoredRun, group_by: list[str] | None) -> Iterator[tuple[str, str, Indices]]:
    """The column, the group's name and its trials. By default, of gender and condition."""
    for by, cells in group_columns(run.trials.tests, group_by).items():
        names, of_tests = (
            np.unique(cells, return_inverse=True) if isinstance(cells, list) else _bins(cells)
        )
        counts = np.bincount(of_tests, minlength=len(names)) * (names != "")
        if (found := np.count_nonzero(counts)) > MOST_GROUPS:
            warn(f"Metrics by {by} cover the {MOST_GROUPS} commonest of {found:,} values.")
        commonest = np.argsort(-counts, kind="stable")[: min(found, MOST_GROUPS)]
        for group in sorted(commonest) if found > 1 else []:
            yield by, str(names[group]), np.flatnonzero((of_tests == group)[run.decisions.test])


def _bins(values: Vector) -> tuple[NDArray[np.str_], Indices]:
    """The names of bins of about equally many tests, and each test's bin. NaN gets a blank name."""
    known = values[~np.isnan(values)]
    distinct, counts = np.unique(known, return_counts=True)
    bins = distinct
    if len(distinct) > 2 * BINS:
        # By mean rank, so that equal values stay together.
        bins = (counts.cumsum() - counts / 2) * BINS // len(known)
    ends = [distinct[bins == each][[0, -1]] for each in np.unique(bins)]
    for digits in range(4, 18):  # as few as tell the bins apart
        texts = [dict.fromkeys(f"{end:.{digits}g}" for end in pair) for pair in ends]
        if len(set().union(*texts)) == len(np.unique(ends)):
            break
    names = np.array([*map(" to ".join, texts), ""])
    return names, np.searchsorted([high for _, high in ends], values)
