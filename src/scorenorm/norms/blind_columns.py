"""The speakers table without the columns that give the answers away, whatever their headings."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from scorenorm.protocols.trials import Side

Columns = dict[str, list[Any]]  # cells by heading


def blind_columns(models: Side, tests: Side) -> tuple[Columns, list[str]]:
    """The models' and then the tests' cells, and the headings that were left out or blanked."""
    count, sides = len(models) + len(tests), (models, tests)

    def joined(*parts: Sequence[Any]) -> list[Any]:
        filled = (part or [""] * len(side) for part, side in zip(parts, sides, strict=True))
        return [cell or "" for part in filled for cell in part]

    fixed = {
        "gender": joined(models.genders, tests.genders),
        "condition": joined(models.conditions, tests.conditions),
        "duration": joined(models.seconds, tests.seconds),
    }
    columns = {
        heading: joined(*(side.columns.get(heading, []) for side in sides))
        for heading in models.columns | tests.columns
        if heading not in ("id", "speaker")
    } | fixed
    speakers = joined(models.speakers, tests.speakers)
    enrolled = set(models.speakers)
    known = [speaker in enrolled for speaker in speakers[len(models) :]]
    # An utterance that is both a model and a test counts once.
    rows = {key: row for row, key in enumerate(zip(joined(models.ids, tests.ids), speakers))}  # noqa: B905
    withheld = [
        heading
        for heading, cells in columns.items()
        if _tells_speakers([(cells[row], speakers[row]) for row in rows.values() if cells[row]])
        or _tells_enrolment(cells[len(models) :], known)
    ]
    blank: Columns = {heading: [""] * count for heading in ("speaker", *fixed)}
    return blank | {
        name: cells for name, cells in columns.items() if name not in withheld
    }, withheld


def _tells_speakers(rows: Sequence[tuple[Any, str]]) -> bool:
    """Whether most rows that share a cell also share their speaker, as with a session or a PIN.

    Text that no other row has, such as a path, may spell the speaker. Such a number is a measure.
    """
    alike, cells = Counter(rows), Counter(cell for cell, _ in rows)
    spoken = Counter(speaker for _, speaker in rows)
    shares = [
        (alike[cell, speaker] - 1) / (cells[cell] - 1) if cells[cell] > 1 else not _is_number(cell)
        for cell, speaker in rows
        if spoken[speaker] > 1
    ]
    return 2 * sum(shares) > len(shares)


def _tells_enrolment(cells: Sequence[Any], known: Sequence[bool]) -> bool:
    """Whether recurring cells separate the enrolled speakers' tests from the strangers'."""
    pairs, distinct = set(zip(cells, known, strict=True)), len(set(cells))
    return len(set(known)) == 2 and len(pairs) == distinct and 2 * distinct <= len(cells)


def _is_number(cell: Any) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True
