"""What `scorenorm eval` tells of a running service: its errors at a threshold, and calibration."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from scorenorm.formats.ids import locate
from scorenorm.formats.speakers import read_speakers
from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.metrics.detection import actual_dcf, cllr
from scorenorm.metrics.partitions import partition_of
from scorenorm.metrics.primary_cost import primary_costs
from scorenorm.metrics.rates import actual_rates
from scorenorm.metrics.score_file import LabelledScores, speakers_of, with_sides
from scorenorm.scores import MISIDENTIFIED, NONTARGET, TARGET

MISCALIBRATED = 0.1  # bits of Cllr above its least


def at_threshold(
    labelled: LabelledScores,
    threshold: float,
    speakers: TrialSpeakers | None,
    *,
    open_set: bool,
    intervals: bool,
) -> dict[str, Any]:
    """The actual rates. Without `speakers`, every id, or else every line, counts as a speaker."""
    trials, caveat = labelled.trials, ""
    if intervals and speakers is None:
        caveat = "These intervals are too narrow if a speaker has several tests: give --speakers"
        caveat += "." if trials.model_ids else ", and one file with ids at a time."
        each = np.arange(len(labelled.score))
        speakers = TrialSpeakers([""] * len(each), each, each)
        if trials.model_ids:
            speakers = TrialSpeakers.of_sides(*trials[:4])
    accepted = labelled.score >= threshold
    sample = speakers if intervals else None
    rates, note = actual_rates(accepted, labelled.label, sample, open_set=open_set)
    return {"threshold": threshold, **rates, "threshold_note": note or caveat}


def of_one_class(
    labelled: LabelledScores,
    threshold: float,
    speakers: str | None,
    enrolment: str | None,
    *,
    intervals: bool,
) -> dict[str, Any]:
    """All that target trials alone, or non-target trials alone, can tell."""
    trials, label = labelled.trials, labelled.label
    # With one line per test the models are a service's fixed watchlist, not a sample.
    winners = len(trials.test_ids) == len(label)
    known = None
    if speakers and winners:
        table = read_speakers(speakers, trials.test_ids)
        locate(trials.test_ids, list(table), what="speaker", path=speakers)
        names = [table[test].speaker for test in trials.test_ids]
        known = TrialSpeakers.of_sides(names, names, trials.test, trials.test)
    elif speakers or enrolment or trials.speakers or (label == TARGET).all():
        known = speakers_of(with_sides(labelled, speakers, enrolment, open_set=False))
    counts = {"n_target": label == TARGET, "n_nontarget": label == NONTARGET}
    row: dict[str, Any] = {name: int(trials.sum()) for name, trials in counts.items()}
    if misidentified := int((label == MISIDENTIFIED).sum()):
        row["osie_pct"] = 100 * misidentified / len(label)
    return row | at_threshold(labelled, threshold, known, open_set=winners, intervals=intervals)


def calibration_of(
    labelled: LabelledScores, target_prior: float, min_cllr: float
) -> dict[str, Any]:
    """Of the file's `llr` column or, without one, of its scores read as log-likelihood ratios."""
    llrs = labelled.score if labelled.llr is None else labelled.llr
    classes = llrs[labelled.label == TARGET], llrs[labelled.label == NONTARGET]
    cost, note = cllr(*classes), ""
    if cost > min_cllr + MISCALIBRATED:
        note = "Read as log-likelihood ratios, as cllr and actual_dcf do, these are ill calibrated."
    return {
        "cllr": cost,
        "actual_dcf": actual_dcf(*classes, target_prior=target_prior),
        "calibration_note": note,
    }


def primary_cost_of(
    labelled: LabelledScores, priors: Sequence[float], columns: Sequence[str]
) -> dict[str, Any]:
    """Of the same ratios, over the partitions by `columns`."""
    llrs = labelled.score if labelled.llr is None else labelled.llr
    partition, note = partition_of(labelled, columns)
    kept, target = labelled.label != MISIDENTIFIED, labelled.label == TARGET
    actual, least, eer = primary_costs(llrs[kept], target[kept], partition[kept], priors)
    costs: dict[str, Any] = {"c_primary": actual, "min_c_primary": least}
    if columns:
        count = int(partition.max()) + 1
        costs |= {"equalised_eer_pct": 100 * eer, "n_partitions": count, "partition_note": note}
    return costs
