"""What a user knows about each call: a table with an `id` column."""

from pathlib import Path
from typing import Any

from scorenorm.errors import ScorenormError
from scorenorm.formats.table import BLANKS, read_table


def read_details(path: Path) -> dict[str, dict[str, Any]]:
    """By id: the `duration` in seconds and the `condition`. Blank cells are left out."""
    table = read_table(path, ("id",), ("duration", "condition"))
    details: dict[str, dict[str, Any]] = {}
    for row, seconds in zip(table.rows, table.seconds("duration"), strict=True):
        cells = {"duration": seconds or "", "condition": row.cells["condition"]}
        known = {key: cell for key, cell in cells.items() if str(cell).lower() not in BLANKS}
        if details.setdefault(row.cells["id"], known) != known:
            raise ScorenormError(
                f"{table.place(row)}: {row.cells['id']!r} was listed before with other values. "
                "Keep one."
            )
    return details
