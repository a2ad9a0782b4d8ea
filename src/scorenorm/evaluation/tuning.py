"""Checks that what is learnt on a tuning run can serve the run that it is used on."""

import numpy as np

from scorenorm.backends.embedded import VectorCohort, load_raw
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.evaluation.scored_run import ScoredRun
from scorenorm.norms.catalogue import FUSED, METHODS
from scorenorm.norms.needs import Need
from scorenorm.protocols.trials import Trials


def refuse_overlap(run: Trials, tuning: Trials) -> None:
    for kind, ours, theirs in (
        ("speakers", *(each.models.speakers + each.tests.speakers for each in (run, tuning))),
        ("tests", run.tests.ids, tuning.tests.ids),
    ):
        if shared := sorted(set(ours) & set(theirs)):
            raise ScorenormError(
                f"the experiment named by `tune_on` shares {len(shared):,} {kind} with this one: "
                f"{a_few(shared)}. Tune on other speakers, or remove `tune_on` to use folds. "
                "If only the names coincide, rename them."
            )


def warn_if_unlike(run: ScoredRun, tuning: ScoredRun) -> None:
    """Scores shift with the watchlist's size and with the cohort, and a threshold does not."""
    ours, theirs = len(run.trials.models), len(tuning.trials.models)
    if run.trials.open_set and ours != theirs:
        warn(
            f"The experiment named by `tune_on` has a watchlist of {theirs:,}, and this one of "
            f"{ours:,}. False alarms grow with the watchlist, so its threshold and calibration do "
            "not hold here. Enrol as many in both, or remove `tune_on` to use folds."
        )
    if _uses_cohort(run) and not _same_cohort(run, tuning):
        warn(
            "The experiment named by `tune_on` has another cohort than this one, so its cohort "
            "size, threshold and calibration may not hold here. Give both the same cohort."
        )


def _uses_cohort(run: ScoredRun) -> bool:
    catalogue = METHODS["open_set" if run.trials.open_set else "verification"]
    return any(
        name not in catalogue or catalogue[name].needs & {Need.MODEL_COHORT, Need.TEST_COHORT}
        for name in run.methods
        if name != FUSED and not name.startswith("none")
    )


def _same_cohort(run: ScoredRun, tuning: ScoredRun) -> bool:
    """As far as the raw scores show: by size, and by the members' vectors or mutual scores."""
    if "cohort_size" in run.raw:  # the prompted task, whose cohort is of the evaluation corpus
        return run.raw.json("cohort_size") == tuning.raw.json("cohort_size")
    ours, theirs = load_raw(run.raw).cohort, load_raw(tuning.raw).cohort
    if ours is None or theirs is None or ours.size != theirs.size:
        return ours is theirs
    if isinstance(ours, VectorCohort) and isinstance(theirs, VectorCohort):
        members = ours.members, theirs.members
    elif "cohort/members" in run.raw and "cohort/members" in tuning.raw:
        members = run.raw.array("cohort/members"), tuning.raw.array("cohort/members")
    else:
        return True
    first, second = (np.sort(each[:, 0]) for each in members)
    return np.allclose(first, second, rtol=1e-4, atol=1e-5)
