"""The metrics of one set of scores, under the names that eer.csv and `scorenorm eval` use."""

from typing import TypedDict


class Summary(TypedDict):
    """None stands for blank. `low` and `high` bound a 95 % speaker-level bootstrap interval."""

    eer_pct: float | None  # in an open set, without the misidentified tests
    eer_low_pct: float | None
    eer_high_pct: float | None
    rocch_eer_pct: float | None
    osie_pct: float | None  # open set only
    fr_at_fa1_pct: float | None
    min_dcf: float | None
    n_target: int
    n_nontarget: int
    min_dcf_low: float | None
    min_dcf_high: float | None
    miss_at_fa_pct: float | None  # at the `false_alarm_rate` setting
    miss_at_fa_low_pct: float | None
    miss_at_fa_high_pct: float | None
    min_cllr: float | None
    dir_at_fpr1_pct: float | None  # open set only
    dir_at_fpr10_pct: float | None
    note: str  # why a value that applies is blank
