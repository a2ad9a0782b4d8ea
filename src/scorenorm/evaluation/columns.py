"""The columns of the speakers table or manifest that `group_by` and `quality` name."""

from collections.abc import Iterable

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.calibration.inputs import DURATION, log_duration
from scorenorm.errors import ScorenormError, a_few, likely_meant, warn
from scorenorm.formats.cells import number_in
from scorenorm.formats.table import BLANKS, SYNONYMS
from scorenorm.protocols.trials import Side, Trials

_NAMES = ("speaker", "session", "channel")  # which are no quantities, even if written as numbers
_BLANKS = BLANKS - {"none"}  # which may be a kind of noise


def group_columns(tests: Side, names: Iterable[str] | None) -> dict[str, list[str] | Vector]:
    """Each test's text or number in each column; blank or NaN where it has none."""
    if names is None:
        return {"gender": tests.genders, "condition": tests.conditions}
    columns: dict[str, list[str] | Vector] = {}
    for name in names:
        cells = cells_of(tests, name, "group_by")
        if blank := _blank(tests, cells):
            warn(f"`group_by`: {name!r} is empty for {blank}, which are in no group.")
        if len({*cells} - {""}) == 1:
            warn(f"`group_by`: {name!r} is {max(cells)!r} for every test, so it gives no groups.")
        numbers = np.array([*map(number_in, cells)])
        numeric = name.lower() not in _NAMES and not _texts(cells, numbers)
        columns[name] = numbers if numeric else cells
    return columns


def quality_column(trials: Trials, name: str) -> tuple[Vector, Vector]:
    """The measure for each model and each test. It is NaN for all models if none has a value."""
    values = []
    for side in trials.tests, trials.models:
        cells = cells_of(side, name, "quality" if side is trials.tests else None)
        numbers = np.array([*map(number_in, cells)])
        if any(cells) and (blank := _blank(side, cells)):
            raise ScorenormError(
                f"`quality`: {name!r} is empty for {blank}. Fill it in, or leave the column out."
            )
        if texts := _texts(cells, numbers):
            raise ScorenormError(
                f"`quality`: {name!r} must hold numbers, not {a_few(texts)}. Correct them, or name "
                "the column in `group_by`."
            )
        values.append(log_duration(numbers) if is_duration(name) else numbers)
    if np.ptp(values[0]) == 0 and not np.ptp(values[1]) > 0:
        warn(
            f"`quality`: {name!r} is the same for every test, so it tells nothing and is left out."
        )
    return values[1], values[0]


def is_duration(name: str) -> bool:
    return name.lower() in (DURATION, *SYNONYMS[DURATION])


def cells_of(
    side: Side, name: str, key: str | None, table: str = "the speakers table or manifest"
) -> list[str]:
    """With the config's `key` that asked for it, a column without any value is an error."""
    known = {
        "speaker": side.speakers,
        "gender": side.genders,
        "condition": side.conditions,
        DURATION: [repr(seconds) if seconds else "" for seconds in side.seconds],
    }
    spellings = {word: cells for each, cells in known.items() for word in (each, *SYNONYMS[each])}
    for heading, cells in side.columns.items():
        cells = ["" if cell.lower() in _BLANKS else cell for cell in cells]
        known[heading] = spellings[heading.lower()] = cells
    cells = spellings.get(name.lower(), [""] * len(side))
    if key and not any(cells):
        problem = "is empty" if name in side.columns else "is not there"
        hint = likely_meant(name, [heading for heading, cells in known.items() if any(cells)])
        raise ScorenormError(f"`{key}`: the column {name!r} {problem} in {table}. {hint}")
    return cells


def _texts(cells: list[str], numbers: Vector) -> list[str]:
    return sorted({cells[row] for row in np.flatnonzero(~np.isfinite(numbers)).tolist()} - {""})


def _blank(side: Side, cells: list[str]) -> str:
    ids = [name for name, cell in zip(side.ids, cells, strict=True) if not cell]
    return f"{len(ids):,} of {len(side):,} ids ({a_few(ids)})" if ids else ""
