"""The conclusion's tables as the page shows them. Their CSV files hold every row and column."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

from scorenorm.report.findings import Findings, rank
from scorenorm.report.markup import Cell, Column, Table
from scorenorm.report.words import BLANK, SYNTHETIC, heading, number, span

Record = Mapping[str, Any]
MOST_ROWS = 600


class Field(NamedTuple):
    column: Column
    cell: Callable[[Record], Cell]


def detail_tables(findings: Findings) -> Iterator[Table]:
    """Those that have rows, the most useful first."""
    tables = cast(Mapping[str, Sequence[Record]], findings.tables)
    for name, title, caption, fields in _layouts(findings):
        records = tables[name]
        if name == "best":
            records = _best_first(records)
        if not records or (name == "recommendation" and len(records) <= len(findings.featured)):
            continue
        caption += f" From {name}.csv"
        if len(records) > MOST_ROWS:
            caption += f", whose first {MOST_ROWS} of {len(records):,} rows these are"
        caption += f". {SYNTHETIC}" if findings.outline["synthetic"] else "."
        fields = [*_key_fields(records[0], findings), *fields, _text("Note", "note")]
        rows = [[field.cell(record) for field in fields] for record in records[:MOST_ROWS]]
        used = [i for i in range(len(fields)) if any(row[i].text.strip(BLANK) for row in rows)]
        columns = [fields[i].column for i in used]
        yield Table(title, caption, columns, [[row[i] for i in used] for row in rows])


def _layouts(findings: Findings) -> Iterator[tuple[str, str, str, list[Field]]]:
    metric, eer = findings.metric, findings.eer_name
    objective = _figure(findings.metric_name, "value", metric)
    rates = [
        _figure(eer, "eer_pct"),
        _interval("eer_low_pct", "eer_high_pct", "eer_pct"),
        _figure("OSIE", "osie_pct"),
        _figure("FR at 1 % FA", "fr_at_fa1_pct"),
        _figure("minDCF", "min_dcf"),
    ]
    counts = [_count("Targets", "n_target"), _count("Non-targets", "n_nontarget")]
    yield (
        "best",
        "Each method at its best cohort size",
        "Choosing K on the test trials flatters a method. The held-out figure, with K chosen on "
        "other speakers, is the one to expect and to publish.",
        [
            objective,
            _interval("low", "high", metric),
            _count("Held-out K", "held_out_cohort_size"),
            _figure("Held out", "held_out_value", metric),
            _interval("held_out_low", "held_out_high", metric),
        ],
    )
    yield (
        "recommendation",
        "The best method of every variant",
        "On the mean of the repeats. The gain over none has a simultaneous interval.",
        [
            objective,
            _figure("Held out", "held_out_value", metric),
            _figure("Gain", "gain", metric),
            _interval("gain_low", "gain_high", metric),
            Field(Column("Ties", numeric=False), lambda record: Cell(", ".join(record["ties"]))),
        ],
    )
    yield (
        "repeats",
        "Spread over the repeats",
        "Each repeat draws the speakers afresh.",
        [
            _count("Repeats", "repeats"),
            _figure(f"Mean {eer}", "eer_mean_pct"),
            _figure("Deviation", "eer_std_pct"),
            _figure("Lowest", "eer_min_pct"),
            _figure("Highest", "eer_max_pct"),
            _figure("Mean OSIE", "osie_mean_pct"),
        ],
    )
    yield (
        "eer",
        "Every method and cohort size",
        "Intervals resample speakers. FR is false rejection and FA false acceptance.",
        [*rates, _figure("DIR at 1 % FPR", "dir_at_fpr1_pct"), *counts],
    )
    yield (
        "comparisons",
        "Paired differences",
        f"A row's {findings.metric_name} less its reference's, so negative is better. A difference "
        "is real when its interval excludes zero; against the best, intervals are simultaneous.",
        [
            _text("Against", "against"),
            _figure("Difference", "difference", metric),
            _interval("difference_low", "difference_high", metric),
            _figure("Relative gain", "relative_gain_pct"),
            _flag("Real", "real"),
            _flag("Within 10 %", "close"),
        ],
    )
    yield (
        "calibration",
        "Calibration and thresholds",
        "The cohort size, the calibration and the threshold all come from other speakers. The "
        "last columns give the errors that the threshold really makes.",
        [
            _figure("Cllr", "cllr"),
            _figure("minCllr", "min_cllr"),
            _figure("Actual DCF", "actual_dcf"),
            _figure("minDCF", "min_dcf"),
            _figure("Threshold", "threshold"),
            _figure("Wanted FA", "wanted_fa_pct"),
            _figure("FA", "actual_fa_pct"),
            _figure("FR", "actual_fr_pct"),
        ],
    )
    yield (
        "groups",
        "By gender and condition",
        "Each method at its best cohort size, on the trials whose test is of one group.",
        [_text("By", "by"), _text("Group", "group"), *rates, *counts],
    )
    yield (
        "watchlist",
        "By the number enrolled",
        "Shorter watchlists, drawn from the same scores.",
        [
            _count("Enrolled", "enrolled"),
            _figure("OSIE", "osie_pct"),
            _figure(eer, "eer_pct"),
            _figure("DIR at 1 % FPR", "dir_at_fpr1_pct"),
        ],
    )


def _best_first(records: Sequence[Record]) -> list[Record]:
    """Within each run. The runs keep their order."""
    runs: dict[tuple[str, str, int], list[Record]] = {}
    for record in records:
        runs.setdefault((record["system"], record["variant"], record["repeat"]), []).append(record)
    return [row for run in runs.values() for row in sorted(run, key=lambda r: rank(r["value"]))]


def _key_fields(record: Record, findings: Findings) -> Iterator[Field]:
    yield _text("System", "system")
    yield _text("Variant", "variant")
    if "repeat" in record and findings.outline["repeats"] > 1:
        yield _count("Repeat", "repeat")
    yield _text("Method", "method")
    yield _count("K", "cohort_size")


def _text(title: str, key: str) -> Field:
    return Field(Column(title, numeric=False), lambda record: Cell(record.get(key) or ""))


def _flag(title: str, key: str) -> Field:
    words = {True: "yes", False: "no", None: BLANK}
    return Field(Column(title, numeric=False), lambda record: Cell(words[record[key]]))


def _count(title: str, key: str) -> Field:
    def cell(record: Record) -> Cell:
        return Cell(BLANK if record[key] is None else f"{record[key]:,}", record[key])

    return Field(Column(title), cell)


def _figure(title: str, key: str, unit_of: str | None = None) -> Field:
    column = unit_of or key
    return Field(
        Column(heading(title, column)),
        lambda record: Cell(number(record[key], column), record[key]),
    )


def _interval(low: str, high: str, unit_of: str) -> Field:
    return Field(
        Column("95 % interval"),
        lambda record: Cell(span(record[low], record[high], unit_of), record[low]),
    )
