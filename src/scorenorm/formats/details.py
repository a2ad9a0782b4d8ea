"""What a user knows about each call: a table with an `id` column."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from scorenorm.errors import ScorenormError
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
            try:
                known[name] = float(known[name].replace(",", ".").replace("−", "-"))
            except ValueError:
                raise ScorenormError(
                    f"{table.place(row)}: the {name} is {known[name]!r}. Give a number."
                ) from None
        if details.setdefault(row.cells["id"], known) != known:
            raise ScorenormError(
                f"{table.place(row)}: {row.cells['id']!r} was listed before with other values. "
                "Keep one."
            )
    return details
