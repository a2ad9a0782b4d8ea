"""DataFrames as CSV files. Apart from `csv_text`, so that a protocol does not depend on pandas."""

import io
import re

import pandas as pd

from scorenorm.formats.csv_text import escape_formula


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8 with a header. A missing value is blank, and text like a formula is escaped."""
    text = frame.select_dtypes(exclude=["number", "bool"])
    # As categories, each distinct name is escaped once however many rows hold it.
    escaped = {
        name: text[name].astype("category").map(_escape, na_action="ignore") for name in text
    }
    content = io.BytesIO()
    frame.assign(**escaped).rename(columns=_escape).to_csv(
        content, index=False, lineterminator="\n"
    )
    return content.getvalue()


def _escape(cell: object) -> str:
    # Before Python 3.13, a lone carriage return is not quoted and would start a new row.
    return escape_formula(re.sub("\r\n?", "\n", str(cell)))
