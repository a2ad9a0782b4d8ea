"""Reads the utterances that each model is enrolled on."""

import re
from pathlib import Path

from scorenorm.errors import ScorenormError
from scorenorm.formats.cells import id_with_side
from scorenorm.formats.header import describes, plain
from scorenorm.formats.names import canonical
from scorenorm.formats.rows import cells_of, is_comment
from scorenorm.formats.table import numbered_lines

_WORD = re.compile(r'"[^"]+"|[^\s,;"]+')
_AUDIO = r"(file|segment|utt|utterance|wav|audio|path|recording|clip)"
_UTTERANCE = re.compile(rf"(enroll?(ment)?|freetext)?{_AUDIO}{{0,2}}s?(id|name)?s?[\d.]*")
_SPEAKER = re.compile(r"(speaker|spk|subject)(id)?")


def words_of(line: str) -> list[str]:
    """Split at spaces, commas and semicolons, except inside quotes."""
    return [word.strip('"') for word in _WORD.findall(line)]


def read_enrolment(path: str | Path) -> dict[str, list[str]]:
    """Read lines of `model utterance ...`. A model may take several lines, as in NIST's lists."""
    lines = [
        (number, line)
        for number, line in numbered_lines(Path(path), strip=" \n")
        if _WORD.search(line) and not is_comment(line)
    ]
    top = lines[0][1] if lines else ""
    if (model_column := _model_column([plain(word) for word in words_of(top)])) is None:
        rows = [(number, words_of(line)) for number, line in lines]
    else:
        separator = next((mark for mark in "\t,;" if mark in top), None)
        header = _cells(top, separator)
        columns = _utterance_columns(header, model_column, path)
        rows = [
            (number, _entry(_cells(line, separator), header, model_column, columns))
            for number, line in lines[1:]
        ]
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


def _cells(line: str, separator: str | None) -> list[str]:
    """A separator keeps a blank cell in its place."""
    return cells_of(line, separator) if separator and separator in line else words_of(line)


def _model_column(words: list[str]) -> int | None:
    """None unless the words are a header."""
    if "modelid" in words:
        return words.index("modelid")
    names = [word for word in words if word == "model"] or [*filter(_SPEAKER.fullmatch, words)]
    audio = any(re.fullmatch(rf"(enroll?(ment)?)?{_AUDIO}+s?(id|name)?s?", word) for word in words)
    details = not {"gender", "phraseid", "side"}.isdisjoint(words)
    return words.index(names[0]) if names and (audio or details) else None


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
    return [cell] if len(re.findall(r"\.\w+(?:[\s,;]|$)", cell)) == 1 else words_of(cell)
