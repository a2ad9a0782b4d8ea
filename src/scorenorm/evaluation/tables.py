"""The records of an experiment's conclusion. None stands for blank.

The artifact of `conclude` holds one JSON member for each key of `Conclusion`. A record's keys
are in column order, as its class's `__annotations__` lists them. A `note` says why a cell is blank
or needs care. Intervals are 95 %.

`metric` names the column of eer.csv that the `objective` setting optimises: `eer_pct`, `min_dcf`
or `miss_at_fa_pct`. Values beside it are in that column's unit, and lower is better.
"""

from typing import Literal, TypedDict

from scorenorm.metrics.columns import Summary

Verdict = Literal["holds", "contradicted", "undecided"]


class SystemKey(TypedDict):
    experiment: str
    system: str
    variant: str


class RunKey(SystemKey):
    repeat: int


class RowKey(RunKey):
    method: str
    cohort_size: int | None


class EerRow(RowKey, Summary):
    """A `fused` that could not be fitted has a blank row, and its artifact has no sizes."""

    synthetic: bool


class Comparison(RowKey):
    """A row minus its reference, within one run: negative means that the row is better."""

    against: Literal["none", "best", "chosen"]  # the last with `tune_on`, or for a safer row
    reference_method: str
    reference_cohort_size: int | None
    metric: str
    value: float | None
    reference_value: float | None
    difference: float | None
    difference_low: float | None  # against the best: simultaneous over this row's comparisons
    difference_high: float | None
    relative_gain_pct: float | None  # positive means that the row is better
    real: bool | None  # the interval excludes zero
    close: bool | None  # None if the interval is neither inside nor outside ±10 %
    note: str
    synthetic: bool


class Claim(SystemKey):
    """One row for each system and variant that can test the claim, on the mean of the repeats.

    A claim that nothing can test has one row, with a blank system and `tested` false. A claim
    that compares systems or variants leaves blank what differs and names it in the evidence.
    """

    paper: Literal["A", "B"]
    claim: str  # a fixed name, such as "cn_worse_at_small_k"
    statement: str  # the claim as a sentence
    verdict: Verdict
    tested: bool
    evidence: str  # sentences with the values, or what the experiment lacks
    difference: float | None  # in percentage points, as the evidence words it
    difference_low: float | None
    difference_high: float | None
    synthetic: bool


class Best(RowKey):
    """A method at its best size on the test trials, beside the size chosen in the folds.

    For a method with one size or none, the two values are equal.
    """

    metric: str
    value: float | None
    low: float | None
    high: float | None
    eer_pct: float | None
    held_out_cohort_size: int | None  # with folds, the size that most of them choose
    held_out_value: float | None
    held_out_low: float | None
    held_out_high: float | None
    held_out_eer_pct: float | None
    chosen_on: str  # "folds", or the experiment named by `tune_on`
    note: str
    synthetic: bool


class Repeats(SystemKey):
    """A row over the repeats. The table is empty if there is one repeat."""

    method: str
    cohort_size: int | None
    repeats: int  # those with an EER
    eer_mean_pct: float | None
    eer_std_pct: float | None  # divides by repeats - 1
    eer_min_pct: float | None
    eer_max_pct: float | None
    osie_mean_pct: float | None
    metric: str
    mean: float | None
    std: float | None
    synthetic: bool


class Calibration(RowKey):
    """One row a method. Its size, calibration and threshold are tested on held-out speakers."""

    cllr: float | None
    min_cllr: float | None
    actual_dcf: float | None
    min_dcf: float | None
    wanted_fa_pct: float
    threshold: float | None  # for this row's cohort size, fitted on all speakers
    actual_fa_pct: float | None
    actual_fr_pct: float | None
    chosen_on: str
    note: str
    synthetic: bool
    slope: float | None  # llr = slope * score + offset, fitted as the threshold is
    offset: float | None


class Group(RowKey):
    """A method at its best size or that of `tune_on`, on the trials of one group of tests."""

    by: str  # a column of `group_by`
    group: str  # a value, or a bin such as "1.5 to 3.1"
    eer_pct: float | None
    eer_low_pct: float | None
    eer_high_pct: float | None
    osie_pct: float | None
    fr_at_fa1_pct: float | None
    min_dcf: float | None
    n_target: int
    n_nontarget: int
    note: str
    synthetic: bool
    threshold: float | None  # the row's own, which all its groups share
    actual_fa_pct: float | None
    actual_fa_low_pct: float | None
    actual_fa_high_pct: float | None
    actual_fr_pct: float | None
    actual_fr_low_pct: float | None
    actual_fr_high_pct: float | None


class Condition(RowKey):
    """A method at its safest size in one pair of conditions. Thresholds and Cllr are held out."""

    enrol_condition: str  # in an open set, of the winning model
    test_condition: str
    eer_pct: float | None
    eer_low_pct: float | None
    eer_high_pct: float | None
    cllr: float | None
    cllr_low: float | None
    cllr_high: float | None
    threshold: float | None  # the row's own, which all its pairs share
    actual_fa_pct: float | None
    actual_fa_low_pct: float | None
    actual_fa_high_pct: float | None
    actual_fr_pct: float | None
    actual_fr_low_pct: float | None
    actual_fr_high_pct: float | None
    unraised_threshold: float | None  # for the wanted rate on the pooled trials alone
    unraised_fa_pct: float | None
    unraised_fr_pct: float | None
    osie_pct: float | None
    n_target: int
    n_nontarget: int
    note: str
    synthetic: bool


class TextEers(TypedDict):
    """Of the text score: the right voice's right texts against its wrong ones."""

    wrong_text_eer_pct: float | None
    wrong_text_eer_low_pct: float | None
    wrong_text_eer_high_pct: float | None
    wrong_word_eer_pct: float | None
    wrong_word_eer_low_pct: float | None
    wrong_word_eer_high_pct: float | None


class Text(RowKey, TextEers):
    """Prompted: the shares of trials whose voice and text both pass, on held-out speakers."""

    text_method: str | None  # fitted on all speakers, as the threshold is
    text_threshold: float | None
    right_voice_right_text_pct: float | None
    right_voice_right_text_low_pct: float | None
    right_voice_right_text_high_pct: float | None
    wrong_voice_right_text_pct: float | None
    wrong_voice_right_text_low_pct: float | None
    wrong_voice_right_text_high_pct: float | None
    right_voice_wrong_text_pct: float | None
    right_voice_wrong_text_low_pct: float | None
    right_voice_wrong_text_high_pct: float | None
    wrong_voice_wrong_text_pct: float | None
    wrong_voice_wrong_text_low_pct: float | None
    wrong_voice_wrong_text_high_pct: float | None
    right_voice_wrong_word_pct: float | None
    right_voice_wrong_word_low_pct: float | None
    right_voice_wrong_word_high_pct: float | None
    wrong_voice_wrong_word_pct: float | None
    wrong_voice_wrong_word_low_pct: float | None
    wrong_voice_wrong_word_high_pct: float | None
    # The right voice's trials that pass the voice's threshold, and the right answers lost since.
    voice_only_right_text_pct: float | None
    voice_only_right_text_low_pct: float | None
    voice_only_right_text_high_pct: float | None
    voice_only_wrong_text_pct: float | None
    voice_only_wrong_text_low_pct: float | None
    voice_only_wrong_text_high_pct: float | None
    voice_only_wrong_word_pct: float | None
    voice_only_wrong_word_low_pct: float | None
    voice_only_wrong_word_high_pct: float | None
    text_cost_pct: float | None
    text_cost_low_pct: float | None
    text_cost_high_pct: float | None
    n_target: int | None
    n_nontarget: int | None
    chosen_on: str
    note: str
    synthetic: bool


class TextMethod(RunKey, TextEers):
    text_method: str
    chosen_pct: float | None  # of the fits
    synthetic: bool


class Cost(RowKey):
    """A row of eer.csv at one target prior. Both costs are normalised."""

    target_prior: float
    miss_cost: float
    false_alarm_cost: float
    min_dcf: float | None
    actual_dcf: float | None  # calibrated on held-out speakers
    note: str
    synthetic: bool
    cllr: float | None  # likewise; the same at every prior


class Metrics(SystemKey):
    """A method at its recommended, tuned or best size, on the mean of the repeats."""

    method: str
    cohort_size: int | None
    recommended: bool  # among the methods of this system and variant
    eer_pct: float
    eer_low_pct: float | None
    eer_high_pct: float | None
    target_prior: float  # the first
    min_dcf: float
    actual_dcf: float | None  # calibrated on held-out speakers
    cllr: float | None  # likewise
    metric: str
    value: float
    cohort_members: int | None  # of a cohort of vectors, in the first repeat
    cohort_speakers: int | None  # where they are known
    repeats: int
    note: str
    synthetic: bool


class Watchlist(RowKey):
    """Open set: errors with fewer speakers enrolled, for methods that need no outside cohort."""

    enrolled: int
    osie_pct: float | None
    eer_pct: float | None
    dir_at_fpr1_pct: float | None
    synthetic: bool


class Weight(RowKey):
    """One term of a fitted method, learnt on all speakers. Its score is the sum of the terms."""

    term: Literal["score", "measure", "product", "offset"]  # a product is score times measure
    input_system: str | None  # blank for the row's own system
    input_method: str | None
    input_cohort_size: int | None
    measure_system: str | None
    measure: str | None  # `duration` is the natural log of seconds
    measure_cohort_size: int | None
    side: str | None
    weight: float
    synthetic: bool


class Recommendation(SystemKey):
    """The best of the safest rows of a system and variant, on the mean of its repeats.

    With `tune_on` it is the row that is best in that experiment, and intervals are plain.
    The threshold and the calibration are for exactly this row, in the first repeat.
    """

    method: str | None  # None if no row could be evaluated
    cohort_size: int | None
    metric: str
    value: float | None
    low: float | None
    high: float | None
    held_out_value: float | None  # on speakers that chose neither the method nor the size
    baseline_value: float | None  # of `none`
    gain: float | None  # baseline_value - value
    gain_low: float | None  # simultaneous, so it allows for picking the best of many rows
    gain_high: float | None
    relative_gain_pct: float | None
    real: bool | None  # the gain's interval excludes zero; None without an interval
    ties: list[str]  # other methods that are not significantly worse, best first; may hold `none`
    tied_sizes: list[int]  # the method's sizes that are not significantly worse, its own included
    repeats: int
    note: str
    synthetic: bool
    held_out_low: float | None
    held_out_high: float | None
    chosen_on: str  # "folds", or the experiment named by `tune_on`
    slope: float | None  # llr = slope * score + offset
    offset: float | None
    wanted_fa_pct: float
    threshold: float | None  # on the row's own scale
    actual_fa_pct: float | None  # to expect, from held-out speakers
    actual_fa_low_pct: float | None
    actual_fa_high_pct: float | None
    actual_fr_pct: float | None  # in an open set, of the rightly identified tests
    actual_fr_low_pct: float | None
    actual_fr_high_pct: float | None
    threshold_note: str
    tuning_value: float | None  # in the experiment named by `tune_on`
    condition_pairs: int | None  # 0 where nothing is known about conditions
    worst_fa_pct: float | None  # the highest in conditions.csv
    worst_fa_low_pct: float | None
    worst_fa_high_pct: float | None
    worst_enrol_condition: str | None
    worst_test_condition: str | None
    held_out_worst_fa_pct: float | None  # on speakers that chose neither the method nor the size
    worst_fr_pct: float | None  # in the pair where the fewest targets are found
    worst_fr_osie_pct: float | None
    worst_fr_enrol_condition: str | None
    worst_fr_test_condition: str | None
    unraised_threshold: float | None
    pooled_method: str | None  # the row that is best on the pooled trials
    pooled_cohort_size: int | None
    pooled_value: float | None
    pooled_worst_fa_pct: float | None  # at its unraised threshold
    pooled_fr_pct: float | None  # likewise, on the pooled trials


class SystemPair(SystemKey):
    """Two systems or variants, each at its recommended row, on the trials that they share.

    In an open set `metric` is the detection and identification rate at `false_alarm_rate`, such as
    `dir_at_fpr1_pct`, and higher is better.
    """

    method: str | None
    cohort_size: int | None
    reference_system: str
    reference_variant: str
    reference_method: str | None
    reference_cohort_size: int | None
    metric: str
    value: float | None
    reference_value: float | None
    difference: float | None  # value - reference_value
    difference_low: float | None
    difference_high: float | None
    real: bool | None  # the interval excludes zero
    n_trials: int  # in an open set, tests; summed over the repeats
    n_reference_trials: int
    n_shared_trials: int
    note: str
    synthetic: bool


class Overall(SystemKey):
    """The best system and variant on one protocol. `metric` is as in `SystemPair`.

    The threshold and the rest are in that system's `Recommendation`.
    """

    protocol_variant: str
    method: str
    cohort_size: int | None
    metric: str
    value: float
    held_out_value: float | None  # on speakers that chose neither system, method nor size
    held_out_low: float | None
    held_out_high: float | None
    candidates: int  # the systems and variants that it was chosen from
    ties: list[str]  # those that are not significantly worse, best first, as "system (variant)"
    chosen_on: str
    synthetic: bool
    worst_fa_pct: float | None
    held_out_worst_fa_pct: float | None  # on speakers that chose neither system, method nor size
    pooled_system: str | None  # the best on the pooled trials, where conditions are known
    pooled_variant: str | None


class Conclusion(TypedDict):
    eer: list[EerRow]
    comparisons: list[Comparison]
    claims: list[Claim]
    best: list[Best]
    repeats: list[Repeats]
    calibration: list[Calibration]
    groups: list[Group]
    conditions: list[Condition]
    watchlist: list[Watchlist]
    recommendation: list[Recommendation]
    weights: list[Weight]
    costs: list[Cost]
    systems: list[SystemPair]
    overall: list[Overall]
    text: list[Text]
    text_methods: list[TextMethod]
    metrics: list[Metrics]
    variants: list[SystemPair]  # with both sides at one method
