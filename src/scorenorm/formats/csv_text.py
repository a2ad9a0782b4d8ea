"""CSV in which a user's text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice

# Apostrophes that the text already has are skipped, so that the guard can be taken off again.
_FORMULA = re.compile(r"['\s]*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_BATCH_ROWS = 4096


def csv_bytes(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A header and rows in UTF-8. None is blank; text like a formula gains an apostrophe."""
    content = io.BytesIO()
    remaining = chain([columns], rows)
    while batch := list(islice(remaining, _BATCH_ROWS)):
        # The writer's own CRLF makes it quote both characters; the buffer turns it into LF.
        text = io.StringIO(newline=None)
        csv.writer(text).writerows(
            [_guarded(c) if isinstance(c, str) and not c[:1].isalnum() else c for c in row]
            for row in batch
        )
        content.write(text.getvalue().encode())
    return content.getvalue()


def cell_text(cell: str) -> str:
    """The text that `csv_bytes` was given for a cell read back from its output."""
    return cell[1:] if cell.startswith("'") and _guarded(cell[1:]) == cell else cell


def _guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
