"""Metrics by the test's gender and condition."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from scorenorm.arrays import Indices
from scorenorm.errors import warn
from scorenorm.evaluation.scored_run import ScoredRun

MOST_GROUPS = 30


def groups_of(run: ScoredRun) -> Iterator[tuple[str, str, Indices]]:
    """The column, the value and the trials of each group."""
    columns = {"gender": run.trials.tests.genders, "condition": run.trials.tests.conditions}
    for by, values in pd.DataFrame(columns).items():
        counts = values.groupby(values.where(values != "")).size()
        if len(counts) > MOST_GROUPS:
            warn(f"Metrics by {by} cover the {MOST_GROUPS} commonest of {len(counts):,} values.")
        for group in sorted(counts.nlargest(MOST_GROUPS).index) if len(counts) > 1 else []:
            yield by, group, np.flatnonzero((values == group).to_numpy()[run.decisions.test])
