"""The quality measures of one run's models and tests."""

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.backends.embedded import load_raw
from scorenorm.calibration.inputs import COHORT_MEAN, DURATION, VECTOR_LENGTH, log_duration
from scorenorm.evaluation.columns import is_duration, quality_column
from scorenorm.norms.evidence import cohort_means
from scorenorm.norms.normalised import Normalised
from scorenorm.protocols.heard import as_heard
from scorenorm.protocols.trials import Trials
from scorenorm.store.artifact import Artifact, ArtifactWriter

LEAST_SPREAD = 1e-4  # of a measure's size; the lengths of unit vectors differ by rounding


def measure_quality(
    out: ArtifactWriter,
    *,
    protocol: Artifact,
    raw: Artifact,
    bases: dict[str, Artifact],
    columns: list[str],
    keep_all: bool = False,
) -> None:
    """Stores `measures`, a list of (measure, size, sides), and each one's `models` and `tests`.

    Cohort means are taken at the sizes of `bases`, the methods that learnt ones build on. A
    constant measure is dropped, unless with `keep_all` it is for weights from another run.
    """
    trials = as_heard(Trials.load(protocol), raw)
    found: dict[tuple[str, int | None], list[Vector]] = {}
    if min(trials.tests.seconds) > 0:
        seconds = (np.array(side.seconds) for side in (trials.models, trials.tests))
        found[DURATION, None] = [log_duration(np.where(s > 0, s, np.nan)) for s in seconds]
    for name in columns:
        found[DURATION if is_duration(name) else name, None] = [*quality_column(trials, name)]
    if "embedded/test_lengths" in raw:
        found[VECTOR_LENGTH, None] = [raw.array(f"embedded/{s}_lengths") for s in ("model", "test")]
    if sizes := sorted({k for name in bases for k in Normalised(bases[name], name).sizes if k}):
        for size, *sides in zip(sizes, *cohort_means(load_raw(raw), sizes), strict=True):
            found[COHORT_MEAN, size] = sides
    measures: list[list[object]] = []
    used = np.unique(raw.array("model"))
    for (measure, size), (models, tests) in found.items():
        both = not np.isnan(models[used]).any()
        values = np.concatenate([models, tests]) if both else tests
        if keep_all or np.nanstd(values) > LEAST_SPREAD * abs(np.nanmean(values)):
            out.array(f"{len(measures)}/models", models)
            out.array(f"{len(measures)}/tests", tests)
            measures.append([measure, size, ["least", "greatest"] if both else ["test"]])
    out.json("measures", measures)
