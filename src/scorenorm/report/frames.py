"""The result tables as DataFrames, with the columns and types that `evaluation.tables` declares."""

from typing import Any, get_args, get_type_hints

import pandas as pd

from scorenorm.evaluation.tables import Conclusion

# Integers and booleans are nullable, so that a blank does not turn a column into floats.
_DTYPES = {
    hint: dtype
    for kind, dtype in ((int, "Int64"), (float, "float64"), (bool, "boolean"))
    for hint in (kind, kind | None)
}
COLUMN_TYPES = {
    name: get_type_hints(get_args(rows)[0]) for name, rows in get_type_hints(Conclusion).items()
}


def table_frame(name: str, rows: Any) -> pd.DataFrame:
    """The table `name` from its records."""
    dtypes = {column: _DTYPES.get(hint, object) for column, hint in COLUMN_TYPES[name].items()}
    return pd.DataFrame(rows, columns=list(dtypes), dtype=object).astype(dtypes)


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as dictionaries, with None for a blank."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")
