"""What a user knows about each call: a table with an `id` column."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import Any

from scorenorm.errors import ScorenormError
from scorenorm.formats.cells import number_in
from scorenorm.formats.table import BLANKS, read_table


def read_details(path: Path, measures: Collection[str]) -> dict[str, dict[str, Any]]:
    """By id: the `duration` in seconds, the `condition` and the `measures`, unless blank.

    The measures are numbers, except `text`.
    """
    others = [name for name in measures if name != "duration"]
    table = read_table(path, ("id",), ("duration", "condition", *others))
    details: dict[str, dict[str, Any]] = {}
    for row, seconds in zip(table.rows, table.seconds("duration"), strict=True):
        cells = {"duration": seconds or "", **{k: row.cells[k] for k in ("condition", *others)}}
        known: dict[str, Any] = {
            k: cell for k, cell in cells.items() if k == "text" or str(cell).lower() not in BLANKS
        }
        for name in (known.keys() & others) - {"text"}:
            known[name] = number_in(cell := known[name])
            if math.isnan(known[name]):
                raise ScorenormError(f"{table.place(row)}: the {name} is {cell!r}. Give a number.")
        if details.setdefault(row.cells["id"], known) != known:
            raise ScorenormError(
                f"{table.place(row)}: {row.cells['id']!r} was listed before with other values. "
                "Keep one."
            )
    return details
