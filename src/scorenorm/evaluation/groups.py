"""Metrics on groups of trials, by a column that describes their tests."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from scorenorm.arrays import Indices
from scorenorm.errors import warn
from scorenorm.evaluation.columns import group_columns
from scorenorm.evaluation.scored_run import ScoredRun

MOST_GROUPS = 30
BINS = 4  # of a numeric column that has more than twice as many values


def groups_of(run: ScoredRun, group_by: list[str] | None) -> Iterator[tuple[str, str, Indices]]:
    """The column, the group's name and its trials. By default, of gender and condition."""
    columns = group_columns(run.trials.tests, group_by)
    for by, cells in columns.items():
        groups = _groups(pd.Series(cells).replace("", None))
        counts = groups.value_counts(sort=False)
        if len(counts) > MOST_GROUPS:
            warn(f"Metrics by {by} cover the {MOST_GROUPS} commonest of {len(counts):,} values.")
        for group in counts.nlargest(MOST_GROUPS).sort_index().index if len(counts) > 1 else []:
            yield by, group, np.flatnonzero((groups == group).to_numpy()[run.decisions.test])


def _groups(values: pd.Series) -> pd.Series:
    """Categories in their natural order. Bins hold about equally many tests."""
    if not pd.api.types.is_float_dtype(values):
        return values.astype("category")
    bins = values
    if values.nunique() > 2 * BINS:
        # By mean rank, so that equal values stay together.
        bins = (values.rank() - 0.5) * BINS // values.count()
    ends = values.groupby(bins).agg(["min", "max"])
    for digits in range(4, 18):  # as few as tell the bins apart
        texts = ends.map(f"{{:.{digits}g}}".format)
        if texts.stack().nunique() == ends.stack().nunique():
            break
    names = texts["min"].where(ends["min"] == ends["max"], texts["min"] + " to " + texts["max"])
    return bins.map(names).astype(pd.CategoricalDtype(names))
