"""Compare result tables with the release's, by column.

Later code may add columns, tables and rows, and may reword the prose. Every other cell must be
equal, and a number within TOLERANCE. That allows for float32 sums in another order, as on another
processor. It is far less than one target trial's share of any error rate in these tables.

On speech, such rounding can swap two nearly equal scores. Between AVX-512 and SSE kernels, that
moved the ends of two intervals by 0.01 points. So there those ends have a wider tolerance.
"""

import math
import re

from running import read_rows

TOLERANCE = 0.002  # absolute or relative
SPEECH_INTERVAL_TOLERANCE = 0.1  # percentage points
INTERVAL_END = re.compile("(?!min_dcf)(.*_)?(low|high)(_pct)?")
PROSE = {"note", "evidence", "statement", "reason"}
STORE_KEY = re.compile("/[0-9a-f]{24}/")  # in the path of generated audio; it covers the code
# What the release got wrong. Its held-out value left the choice of the method out, and its
# thresholds were medians over the folds, which belonged to no fit.
CORRECTED = {"recommendation.csv": {"held_out_value"}, "calibration.csv": {"threshold"}}
# With `tune_on`, it recommended the row that was best on the evaluation's own trials.
WRONG_ROWS = {("recommendation.csv", ("evaluation", "cosine", "", "fused", ""))}
KEYS = (
    *("experiment", "system", "variant", "repeat", "method", "cohort_size"),
    *("against", "by", "group", "enrolled", "claim", "kind", "name"),
)


def differences(expected_folder, results, *, speech=False):
    """One line for each missing table, column or row, and for each cell that differs."""
    paths = [*expected_folder.glob("*.csv"), *expected_folder.glob("*/*.csv")]
    assert expected_folder / "eer.csv" in paths
    return [
        f"{name}: {difference}"
        for name in sorted(path.relative_to(expected_folder) for path in paths)
        for difference in _table_differences(expected_folder / name, results / name, name, speech)
    ]


def _table_differences(expected_path, path, name, speech):
    if not path.exists():
        yield "missing"
        return
    if missing := [column for column in _header(expected_path) if column not in _header(path)]:
        yield f"no columns {missing}"
        return
    expected_rows, rows = read_rows(expected_path), read_rows(path)
    if len(name.parts) > 1:  # protocol.csv and trials.csv, whose order counts
        expected_rows, rows = dict(enumerate(expected_rows)), dict(enumerate(rows))
    else:
        keys = [column for column in KEYS if column in _header(expected_path)]
        expected_rows, rows = (
            {tuple(row[key] for key in keys): row for row in each if row.get("kind") != "warning"}
            for each in (expected_rows, rows)
        )
    for key, expected in expected_rows.items():
        if (str(name), key) in WRONG_ROWS:
            continue
        if key not in rows:
            yield f"no row {key}"
            continue
        for column, value in expected.items():
            wide = speech and INTERVAL_END.fullmatch(column)
            tolerance = SPEECH_INTERVAL_TOLERANCE if wide else TOLERANCE
            compared = column not in PROSE | _corrected(name, expected)
            if compared and not _agree(value, rows[key][column], tolerance):
                yield f"{key}: {column} was {value!r}, and is {rows[key][column]!r}"


def _corrected(name, expected):
    columns = CORRECTED.get(str(name), set())
    if (expected.get("system"), expected.get("group")) == ("cosine", "f"):
        # Its non-target trials have 11 speakers on the tests' side, where the release counted 12.
        return {"eer_low_pct", "eer_high_pct"} if expected["experiment"] == "pairs" else set()
    if str(name) != "calibration.csv":
        return columns
    if not expected["threshold"]:  # all speakers may be enough for a threshold where a fold is not
        return columns | {"actual_fa_pct", "actual_fr_pct"}
    if expected["chosen_on"] == "folds":
        return columns
    if expected["method"] == "fused":  # calibrated on other weights' scores than it was used with
        return columns | {"cllr", "actual_dcf", "actual_fa_pct", "actual_fr_pct"}
    return set()


def _header(path):
    return path.read_text("utf-8").splitlines()[0].split(",")


def _agree(expected, found, tolerance):
    if STORE_KEY.sub("", expected) == STORE_KEY.sub("", found):
        return True
    if found == f"{expected}.0":
        return False  # a count or a cohort size must not turn into 8.0
    try:
        return math.isclose(float(expected), float(found), rel_tol=TOLERANCE, abs_tol=tolerance)
    except ValueError:
        return False
