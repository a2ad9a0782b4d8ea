"""Reads the utterances that each model is enrolled on."""

import re
from pathlib import Path

from scorenorm.errors import ScorenormError
from scorenorm.formats.cells import id_with_side
from scorenorm.formats.header import describes, plain
from scorenorm.formats.names import canonical
from scorenorm.formats.rows import WORDS, Header, cells_of, find_header, rows_of
from scorenorm.formats.text import read_lines

_AUDIO = r"(file|segment|utt|utterance|wav|audio|path|recording|clip)"
_UTTERANCE = re.compile(rf"(enroll?(ment)?|freetext)?{_AUDIO}{{0,2}}s?(id|name)?s?[\d.]*")
_SPEAKER = re.compile(r"(speaker|spk|subject)(id)?")


def read_enrolment(path: str | Path) -> dict[str, list[str]]:
    """Read lines of `model utterance ...`. A model may take several lines, as in NIST's lists."""
    lines = list(read_lines(path))
    header = find_header(lines, _rate_header)
    top = header.line if header else 0
    rows = list(rows_of(lines[top:], WORDS, str(path), first=top + 1))
    if header:
        separator, model_column = header.separator, _model_column(header.cells)
        columns = _utterance_columns(header.cells, model_column, path)
        for line, cells in rows:
            if separator and separator in lines[line - 1]:  # it keeps a blank cell in its place
                cells[:] = cells_of(lines[line - 1], separator)
            cells[:] = _entry(cells, header.cells, model_column, columns)
    models: dict[str, dict[str, None]] = {}
    for line, (model, *utterances) in rows:
        if not model:
            raise ScorenormError(f"{path}, line {line}: the model is blank. Fill it in.")
        if not utterances:
            raise ScorenormError(
                f"{path}, line {line}: model {model!r} has no utterance. "
                "Write `model utterance utterance ...`, as in spk2utt."
            )
        models.setdefault(canonical(model), {}).update(dict.fromkeys(utterances))
    if not models:
        raise ScorenormError(f"{path}: the enrolment map is empty.")
    return {model: list(utterances) for model, utterances in models.items()}


def _rate_header(header: Header) -> int:
    words = list(map(plain, header.cells[:100]))
    if header.commented or len(words) < 2 or _model_column(words) < 0:
        return 0
    audio = any(re.fullmatch(rf"(enroll?(ment)?)?{_AUDIO}+s?(id|name)?s?", word) for word in words)
    return int(audio or not {"modelid", "gender", "phraseid", "side"}.isdisjoint(words))


def _model_column(header: list[str]) -> int:
    """-1 if there is none."""
    names = "modelid", "model", _SPEAKER
    columns = (i for name in names for i, h in enumerate(header) if re.fullmatch(name, plain(h)))
    return next(columns, -1)


def _utterance_columns(header: list[str], model: int, path: str | Path) -> list[int]:
    """Not the other columns, such as NIST's gender or SdSV's phrase."""
    others = {i: plain(name) for i, name in enumerate(header) if i != model and not describes(name)}
    if named := [i for i, word in others.items() if word and _UTTERANCE.fullmatch(word)]:
        return named
    rest = [i for i, word in others.items() if word != "side" and not _SPEAKER.fullmatch(word)]
    if len({others[i].rstrip("0123456789") for i in rest}) != 1:
        raise ScorenormError(
            f"{path}: the header {' '.join(header)[:100]!r} does not show which column holds the "
            "utterances. Name it `utterance`."
        )
    return rest


def _entry(row: list[str], header: list[str], model: int, columns: list[int]) -> list[str]:
    """A row's model, and then its utterances."""
    row = row + [""] * (len(header) - len(row))
    cells = [row[column] for column in columns]
    if columns[-1] == len(header) - 1:  # the last heading stands for any number of utterances
        cells += row[len(header) :]
    names = [name for cell in cells for name in _names_in(cell)]
    sides = [cell for heading, cell in zip(header, row, strict=False) if plain(heading) == "side"]
    return [row[model], *(id_with_side(n, sides[0]) if any(sides) else n for n in names)]


def _names_in(cell: str) -> list[str]:
    """A cell may list several utterances, unless it is one file's name with spaces."""
    return [cell] if len(re.findall(r"\.\w+(?:[\s,;]|$)", cell)) == 1 else cells_of(cell, WORDS)
