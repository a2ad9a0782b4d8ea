"""The result tables as the page shows them. Their CSV files hold every row and column."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from scorenorm.report.findings import SYSTEM_KEY, Findings
from scorenorm.report.markup import Table
from scorenorm.report.words import BLANK, SYNTHETIC, heading, method_at, number, span

MOST_ROWS = 600
# A column's heading, if it is not the name with a capital. `{eer}` and `{metric}` are filled in.
_HEADINGS = {
    "cohort_size": "K",
    "value": "{metric}",
    "held_out_cohort_size": "Held-out K",
    "held_out_value": "Held out",
    "eer_pct": "{eer}",
    "eer_mean_pct": "Mean {eer}",
    "eer_std_pct": "Standard deviation",
    "eer_min_pct": "Lowest",
    "eer_max_pct": "Highest",
    "osie_pct": "OSIE",
    "osie_mean_pct": "Mean OSIE",
    "fr_at_fa1_pct": "FR at 1 % FA",
    "dir_at_fpr1_pct": "DIR at 1 % FPR",
    "min_dcf": "minDCF",
    "actual_dcf": "Actual DCF",
    "min_cllr": "minCllr",
    "actual_fa_pct": "FA",
    "actual_fr_pct": "FR",
    "unraised_fa_pct": "FA unraised",
    "worst_fa_pct": "Worst FA",
    "enrol_condition": "Enrolment",
    "test_condition": "Test",
    "n_target": "Targets",
    "n_nontarget": "Non-targets",
    "reference_system": "Against",
    "reference_variant": "Its variant",
    "reference_cohort_size": "Its K",
    "reference_value": "Its {metric}",
    "n_shared_trials": "Shared trials",
    "false_alarm_cost": "FA cost",
    "input_cohort_size": "Input K",
    "right_voice_right_text_pct": "Right voice, right text",
    "right_voice_wrong_text_pct": "Right voice, wrong text",
    "wrong_voice_right_text_pct": "Wrong voice, right text",
    "wrong_voice_wrong_text_pct": "Wrong voice, wrong text",
    "right_voice_wrong_word_pct": "Right voice, one wrong word",
    "voice_only_wrong_text_pct": "Replays without the check",
    "text_cost_pct": "Cost",
    "wrong_text_eer_pct": "EER, wrong text",
    "wrong_word_eer_pct": "EER, one wrong word",
    "real": "Significant",
    "close": "Within 10 %",
}
# How the names of columns in the unit of the table's `metric` start.
_IN_THE_METRICS_UNIT = ("value", "low", "held_out", "gain", "difference", "reference_value")
_IN_FULL = ("threshold", "weight", "target_prior", "miss_cost", "false_alarm_cost")
# Each table's title, caption and columns. A column with `low` in its name stands for the interval.
_LAYOUTS = {
    "systems": (
        "Systems against each other",
        "Each system and variant with its best method, minus the one that it stands against, with "
        "a paired interval over speakers.",
        "value reference_system reference_variant reference_value difference difference_low real "
        "n_shared_trials",
    ),
    "variants": (
        "Systems and variants at one method",
        "The same with the method held fixed and at its best K, which shows what a cohort or "
        "another setting does to that method.",
        "value reference_system reference_variant reference_cohort_size reference_value "
        "difference difference_low real",
    ),
    "overall": (
        "The best system on each protocol",
        "The held-out value covers the choice of system, method and K.",
        "value held_out_value held_out_low worst_fa_pct candidates ties",
    ),
    "best": (
        "Each method at its best cohort size",
        "A K chosen on the test trials is optimistic. The held-out value, with K chosen on "
        "held-out speakers, is the one to expect of a method that was named beforehand.",
        "value low held_out_cohort_size held_out_value held_out_low",
    ),
    "recommendation": (
        "The best method of every variant",
        "On the mean of the repeats. The gain is over the same scores without normalisation.",
        "value held_out_value gain gain_low ties threshold actual_fa_pct actual_fr_pct "
        "worst_fa_pct",
    ),
    "text": (
        "Right and wrong voices, with right and wrong texts",
        "The shares accepted when voice and text must both pass, on held-out speakers. A replay is "
        "the right voice with a wrong text. The cost is the right answers that only the text "
        "check rejects.",
        "right_voice_right_text_pct right_voice_right_text_low_pct right_voice_wrong_text_pct "
        "right_voice_wrong_text_low_pct wrong_voice_right_text_pct wrong_voice_right_text_low_pct "
        "wrong_voice_wrong_text_pct wrong_voice_wrong_text_low_pct right_voice_wrong_word_pct "
        "right_voice_wrong_word_low_pct voice_only_wrong_text_pct text_cost_pct text_cost_low_pct",
    ),
    "text_methods": (
        "The text score",
        "How well each method tells the right voice's right texts from wrong ones, and the share "
        "of the fits that chose it.",
        "text_method wrong_text_eer_pct wrong_text_eer_low_pct wrong_word_eer_pct "
        "wrong_word_eer_low_pct chosen_pct",
    ),
    "repeats": (
        "Spread over the repeats",
        "Each repeat draws the speakers afresh, or under a fixed list the cohort.",
        "repeats eer_mean_pct eer_std_pct eer_min_pct eer_max_pct osie_mean_pct",
    ),
    "eer": (
        "Every method and cohort size",
        "Intervals resample speakers. FR is false rejection and FA false acceptance.",
        "eer_pct eer_low_pct osie_pct fr_at_fa1_pct min_dcf dir_at_fpr1_pct n_target n_nontarget",
    ),
    "comparisons": (
        "Paired differences",
        "A row's {metric} minus the recommended row's. A difference is significant if its "
        "interval excludes zero.",
        "difference difference_low relative_gain_pct real close",
    ),
    "calibration": (
        "Calibration",
        "Each method's cohort size and calibration, tested on held-out speakers.",
        "cllr min_cllr actual_dcf min_dcf",
    ),
    "costs": (
        "Detection costs",
        "Normalised costs at each target prior. The actual DCF is that of scores calibrated on "
        "held-out speakers.",
        "target_prior miss_cost false_alarm_cost min_dcf actual_dcf",
    ),
    "weights": (
        "Weights of the fitted methods",
        "Fitted on all speakers. A method's score is the sum of its terms, and a product is a "
        "score times a quality measure.",
        "term input_system input_method input_cohort_size measure side weight",
    ),
    "conditions": (
        "By pair of conditions",
        "Each method at its safest cohort size and its one threshold, on held-out speakers. "
        "Unraised is the threshold that the pooled trials alone would give.",
        "enrol_condition test_condition eer_pct eer_low_pct cllr unraised_fa_pct actual_fa_pct "
        "actual_fa_low_pct actual_fr_pct actual_fr_low_pct osie_pct n_target n_nontarget",
    ),
    "groups": (
        "By group",
        "Each method at its chosen cohort size, on the trials whose test is in one group. FA "
        "and FR are the false alarms and misses at the one threshold that all groups share.",
        "by group eer_pct eer_low_pct actual_fa_pct actual_fa_low_pct actual_fr_pct "
        "actual_fr_low_pct osie_pct fr_at_fa1_pct min_dcf n_target n_nontarget",
    ),
    "watchlist": (
        "By the number enrolled",
        "Shorter watchlists, drawn from the same scores.",
        "enrolled osie_pct eer_pct dir_at_fpr1_pct",
    ),
}


def detail_tables(findings: Findings) -> Iterator[Table]:
    """Those that have rows, the most useful first."""
    repeat = ["repeat"] if findings.outline["repeats"] > 1 else []
    for name, (title, caption, columns) in _LAYOUTS.items():
        rows = findings.tables[name]
        if name == "comparisons":  # those against `none` would give the gain a second interval
            rows = findings.against_recommended
        if len(rows) <= {"recommendation": len(findings.featured), "overall": 1}.get(name, 0):
            continue
        if name == "best":
            run = rows.groupby([*SYSTEM_KEY, "repeat"], sort=False).ngroup()
            order = "held_out_value" if findings.tuned_on else "value"
            rows = rows.assign(run=run).sort_values(["run", order])
        if name in ("systems", "variants", "overall") and (rate := findings.success_rate):
            caption += f" {rate.abbreviation} is the {rate.name}: higher is better."
        caption = f"{caption.format(metric=findings.metric_name)} From {name}.csv"
        if len(rows) > MOST_ROWS:
            caption += f": the first {MOST_ROWS} of its {len(rows):,} rows"
        caption += f". {SYNTHETIC}" if findings.outline["synthetic"] else "."
        wanted = [*SYSTEM_KEY, *repeat, "method", "cohort_size", *columns.split(), "note"]
        rows = rows.head(MOST_ROWS)
        shown = {column: _formatted(rows, column, findings) for column in wanted if column in rows}
        shown = {name: cells for name, cells in shown.items() if cells.str.strip(BLANK).any()}
        numeric = [rows[column].dtype.kind in "if" for column in shown]
        yield Table(title, caption, pd.concat(shown.values(), axis=1), numeric, keys=list(shown))


def _formatted(rows: pd.DataFrame, column: str, findings: Findings) -> pd.Series:
    """A column as text, named by its heading."""
    values = rows[column]
    title = _HEADINGS.get(column, column.removesuffix("_pct").replace("_", " ").capitalize())
    metric = rows["metric"].iloc[0] if "metric" in rows else findings.metric
    name = (
        findings.metric_name if metric == findings.metric else findings.systems_metric.abbreviation
    )
    title = title.format(eer=findings.task.eer_name, metric=name)
    unit = metric if column.startswith(_IN_THE_METRICS_UNIT) else column
    if column in _IN_FULL:
        return values.map(lambda value: BLANK if pd.isna(value) else f"{value:.6g}").rename(title)
    if "low" in column.split("_"):
        highs = rows[column.replace("low", "high")]
        return values.combine(highs, partial(span, column=unit)).rename("95 % interval")
    fusion = rows["system"].isin(findings.fusions) & (column != "input_method")
    if (column.endswith("method") and column != "text_method") or column == "ties":
        return values.combine(fusion, _methods).rename(title)
    if values.dtype == float:
        in_points = column in ("gain", "difference") and unit.endswith("_pct")
        title = f"{title}, points" if in_points else heading(title, unit)
        return values.map(lambda value: number(value, unit)).rename(title)
    return values.astype(object).map(_text).rename(title)


def _methods(cell: object, fusion: bool) -> str:
    if isinstance(cell, list):
        return ", ".join(method_at(each, fusion=fusion) for each in cell)
    return method_at(cell, key=True, fusion=fusion) if isinstance(cell, str) else ""


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return BLANK if pd.isna(cell) else f"{cell:,}" if isinstance(cell, int) else str(cell)
