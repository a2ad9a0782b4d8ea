"""Reads each utterance's speaker, and each model's enrolment utterances."""

import re
from pathlib import Path
from typing import NamedTuple

from scorenorm.errors import ScorenormError
from scorenorm.formats.columns import id_with_side
from scorenorm.formats.rows import cells_of, is_comment
from scorenorm.formats.table import BLANKS, SYNONYMS, numbered_lines, parse_gender, read_table

_SYNONYMS = {**SYNONYMS, "id": (*SYNONYMS["id"], "segment", "file", "filename", "path", "wav")}
_OPTIONAL = ("gender", "condition", "duration")
_CELL = re.compile(r'"[^"]+"|[^\s,;"]+')
_SEPARATORS = ("\t", ",", ";", None)


class UtteranceInfo(NamedTuple):
    """The metadata of one utterance or model. A blank or 0 means unknown."""

    speaker: str
    gender: str = ""
    condition: str = ""
    seconds: float = 0.0


def read_speakers(path: str | Path) -> dict[str, UtteranceInfo]:
    """Metadata by utterance id, from an `utt2spk` file or a table with a header."""
    path = Path(path)
    try:
        table = read_table(path, ("id", "speaker"), _OPTIONAL, synonyms=_SYNONYMS)
    except ScorenormError as no_table:
        if not (rows := _rows(path)):
            raise
        if 2 * sum(len(cells) == 2 for _, cells in rows) <= len(rows):
            raise ScorenormError(
                f"{no_table} Without a header, each line is `utterance speaker`, as in utt2spk."
            ) from None
        entries = [(line, cells[0], _from_utt2spk(path, line, cells)) for line, cells in rows]
    else:
        entries = [
            (row.line, row.cells["id"], _from_cells(row.cells, seconds, table.place(row)))
            for row, seconds in zip(table.rows, table.seconds("duration"), strict=True)
        ]
    known: dict[str, UtteranceInfo] = {}
    for line, name, info in entries:
        if known.setdefault(name, info) != info:
            raise ScorenormError(
                f"{path}, line {line}: {name!r} was listed before with other values. Keep one."
            )
    return known


def read_enrolment(path: str | Path) -> dict[str, list[str]]:
    """Read lines of `model utterance ...`. A model may take several lines, as in NIST's lists."""
    rows = [
        (number, cells)
        for number, line in numbered_lines(Path(path))
        if (cells := [cell.strip('"') for cell in _CELL.findall(line)]) and not is_comment(line)
    ]
    if rows and rows[0][1][0].lower() == "modelid":
        header = [cell.lower() for cell in rows[0][1]]
        if header[1:2] == ["gender"]:
            rows = [(line, row[:1] + row[2:]) for line, row in rows]
        has_side = [cell.lower() for cell in rows[0][1][2:3]] == ["side"]
        rows = [
            (line, [row[0], id_with_side(*row[1:3])] if has_side and len(row) > 2 else row[:2])
            for line, row in rows[1:]
        ]
    models: dict[str, dict[str, None]] = {}
    for line, (model, *utterances) in rows:
        if not utterances:
            raise ScorenormError(
                f"{path}, line {line}: model {model!r} has no utterance. "
                "Write `model utterance utterance ...`, as in spk2utt."
            )
        models.setdefault(model, {}).update(dict.fromkeys(utterances))
    if not models:
        raise ScorenormError(f"{path}: the enrolment map is empty.")
    return {model: list(utterances) for model, utterances in models.items()}


def _rows(path: Path) -> list[tuple[int, list[str]]]:
    lines = [(number, line) for number, line in numbered_lines(path) if not is_comment(line)]
    sample = [line for _, line in lines[:100]]
    separator = next(
        s for s in _SEPARATORS if not s or 2 * sum(s in x for x in sample) > len(sample)
    )
    return [(number, cells) for number, line in lines if (cells := cells_of(line, separator))]


def _from_utt2spk(path: Path, line: int, cells: list[str]) -> UtteranceInfo:
    if len(cells) != 2 or not cells[0]:
        raise ScorenormError(
            f"{path}, line {line}: expected `utterance speaker`, but found "
            f"{' '.join(cells)[:100]!r}. Correct the line."
        )
    return UtteranceInfo(cells[1])


def _from_cells(cells: dict[str, str], seconds: float | None, place: str) -> UtteranceInfo:
    if not cells["id"] or not cells["speaker"]:
        raise ScorenormError(f"{place}: the id or the speaker is blank. Fill it in.")
    gender = parse_gender(cells["gender"], place)
    condition = "" if cells["condition"].lower() in BLANKS else cells["condition"].lower()
    return UtteranceInfo(cells["speaker"], gender, condition, seconds or 0.0)
