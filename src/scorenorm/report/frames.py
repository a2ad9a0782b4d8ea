"""The result tables as DataFrames, with the columns and types that `evaluation.tables` declares."""

from functools import partial
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import pandas as pd

from scorenorm.errors import ScorenormError
from scorenorm.evaluation.tables import Conclusion
from scorenorm.formats.csv_text import cell_text
from scorenorm.formats.text import reporting_read_errors
from scorenorm.metrics.search import FIGURES, interval_columns
from scorenorm.store.notes import Note

# Integers and booleans are nullable, so that a blank does not turn a column into floats.
_DTYPES: dict[Any, str] = {
    hint: dtype
    for kind, dtype in ((int, "Int64"), (float, "float64"), (bool, "boolean"))
    for hint in (kind, kind | None)
}
CONCLUSION_TYPES = {
    name: get_type_hints(get_args(rows)[0]) for name, rows in get_type_hints(Conclusion).items()
}
_SEARCH_TYPES: dict[str, Any] = {
    **dict.fromkeys(("experiment", "system", "variant"), str),
    "repeat": int,
    "method": str,
    "cohort_size": int,
    **{column: float for figure in FIGURES for column in (figure, *interval_columns(figure))},
    "recordings": int,
    "hours": float,
    "assembled": bool,
    "synthetic": bool,
    "note": str,
}
COLUMN_TYPES = CONCLUSION_TYPES | {
    "search": _SEARCH_TYPES,
    "left_out": {"experiment": str} | get_type_hints(Note),
}


def list_separator(name: str) -> str:
    """Between the items of a list in the table's CSV file. A system's name may hold a space."""
    return "; " if name == "overall" else " "


def table_frame(name: str, rows: Any) -> pd.DataFrame:
    """The table `name` from its records."""
    dtypes = {column: _DTYPES.get(hint, object) for column, hint in COLUMN_TYPES[name].items()}
    return pd.DataFrame(rows, columns=list(dtypes), dtype=object).astype(dtypes)


def read_table(name: str, path: Path) -> pd.DataFrame:
    """The table `name` from its CSV file. A column that an older version lacked is blank."""
    with reporting_read_errors(path):
        try:
            text = pd.read_csv(path, dtype=object, na_filter=False)
            cells = {
                column: text[column].map(partial(_parsed, hint=hint, name=name)).astype(object)
                for column, hint in COLUMN_TYPES[name].items()
                if column in text
            }
            if not cells:
                raise ValueError("it has none of its columns")
            return table_frame(name, cells)
        except (ValueError, TypeError, KeyError) as error:
            raise ScorenormError(
                f"{path}: this is not as scorenorm wrote it ({error}). Run the workflow again."
            ) from error


def _parsed(cell: str, hint: Any, name: str) -> Any:
    if get_origin(hint) is list:
        return [
            get_args(hint)[0](item) for item in cell_text(cell).split(list_separator(name)) if item
        ]
    if hint not in _DTYPES:
        return cell_text(cell) or (None if hint == str | None else "")
    parse: dict[str, Any] = {
        "Int64": int,
        "float64": float,
        "boolean": {"True": True, "False": False}.__getitem__,
    }
    return parse[_DTYPES[hint]](cell) if cell else None


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as dictionaries, with None for a blank."""
    cells, columns = frame.to_numpy(object, copy=True), list(frame.columns)
    cells[pd.isna(cells)] = None
    return [dict(zip(columns, row, strict=True)) for row in cells.tolist()]
