"""Who speaks in each utterance, and which utterances make each model."""

import re
from pathlib import Path
from typing import NamedTuple

from scorenorm.errors import ScorenormError
from scorenorm.formats.columns import sided_id
from scorenorm.formats.rows import cells_of, is_comment
from scorenorm.formats.table import (
    BLANKS,
    SYNONYMS,
    Table,
    numbered_lines,
    parse_gender,
    read_table,
)

_SYNONYMS = {**SYNONYMS, "id": (*SYNONYMS["id"], "segment", "file", "filename", "path", "wav")}
_CELL = re.compile(r'"[^"]+"|[^\s,;"]+')
_SEPARATORS = ("\t", ",", ";", None)


class Speech(NamedTuple):
    """What is known of one utterance or model. Blank or 0 stands for unknown."""

    speaker: str
    gender: str = ""
    condition: str = ""
    seconds: float = 0.0


def read_speakers(path: str | Path) -> dict[str, Speech]:
    """By id, from an `utt2spk` file or from a table with a header."""
    path = Path(path)
    try:
        table = read_table(
            path, ("id", "speaker"), ("gender", "condition", "duration"), synonyms=_SYNONYMS
        )
    except ScorenormError as no_table:
        if not (rows := _rows(path)):
            raise
        if 2 * sum(len(cells) == 2 for _, cells in rows) <= len(rows):
            raise ScorenormError(
                f"{no_table} Without a header, each line is `utterance speaker`, as in utt2spk."
            ) from None
        entries = [(line, cells[0], _of_utt2spk(path, line, cells)) for line, cells in rows]
    else:
        entries = _of_table(table)
    known: dict[str, Speech] = {}
    for line, name, speech in entries:
        if known.setdefault(name, speech) != speech:
            raise ScorenormError(
                f"{path}, line {line}: {name!r} was listed before with other values. Keep one."
            )
    return known


def read_enrolment(path: str | Path) -> dict[str, list[str]]:
    """From `model utterance utterance ...`. A model may take several lines, as in NIST's."""
    rows = [
        (number, cells)
        for number, line in numbered_lines(Path(path))
        if (cells := [cell.strip('"') for cell in _CELL.findall(line)]) and not is_comment(line)
    ]
    if rows and rows[0][1][0].lower() == "modelid":
        header = [cell.lower() for cell in rows[0][1]]
        if header[1:2] == ["gender"]:
            rows = [(line, row[:1] + row[2:]) for line, row in rows]
        sided = [cell.lower() for cell in rows[0][1][2:3]] == ["side"]
        rows = [
            (line, [row[0], sided_id(*row[1:3])] if sided and len(row) > 2 else row[:2])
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


def _of_utt2spk(path: Path, line: int, cells: list[str]) -> Speech:
    if len(cells) != 2 or not cells[0]:
        raise ScorenormError(
            f"{path}, line {line}: expected `utterance speaker`, but found "
            f"{' '.join(cells)[:100]!r}. Mend the line."
        )
    return Speech(cells[1])


def _of_table(table: Table) -> list[tuple[int, str, Speech]]:
    entries = []
    for row, seconds in zip(table.rows, table.seconds("duration"), strict=True):
        cells, place = row.cells, table.place(row)
        if not cells["id"] or not cells["speaker"]:
            raise ScorenormError(f"{place}: the id or the speaker is blank. Fill it in.")
        gender = parse_gender(cells["gender"], place)
        condition = "" if cells["condition"].lower() in BLANKS else cells["condition"].lower()
        speech = Speech(cells["speaker"], gender, condition, seconds or 0.0)
        entries.append((row.line, cells["id"], speech))
    return entries
