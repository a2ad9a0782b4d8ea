"""Reads the utterances that each model is enrolled on."""

import re
from pathlib import Path

from scorenorm.errors import ScorenormError
from scorenorm.formats.cells import id_with_side
from scorenorm.formats.header import plain
from scorenorm.formats.rows import is_comment
from scorenorm.formats.table import numbered_lines

_WORD = re.compile(r'"[^"]+"|[^\s,;"]+')
_UTTERANCE = re.compile(
    r"(enroll?(ment)?|freetext)?(file|segment|utt|utterance|wav|audio|path)?s?(id|name)?s?[\d.]*"
)


def words_of(line: str) -> list[str]:
    """Split at spaces, commas and semicolons, except inside quotes."""
    return [word.strip('"') for word in _WORD.findall(line)]


def read_enrolment(path: str | Path) -> dict[str, list[str]]:
    """Read lines of `model utterance ...`. A model may take several lines, as in NIST's lists."""
    lines = numbered_lines(Path(path))
    rows = [(n, words) for n, line in lines if (words := words_of(line)) and not is_comment(line)]
    if rows and _is_header(header := [plain(word) for word in rows[0][1]]):
        rows = [(line, [row[0], *_utterances(row, header)]) for line, row in rows[1:]]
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


def _is_header(words: list[str]) -> bool:
    metadata = words[0] == "model" and not {"gender", "phraseid", "side"}.isdisjoint(words)
    return words[0] == "modelid" or metadata


def _utterances(row: list[str], header: list[str]) -> list[str]:
    """A row's utterances, without other columns such as NIST's gender or SdSV's phrase."""
    columns = [i for i, heading in enumerate(header) if i and _UTTERANCE.fullmatch(heading)]
    columns = columns or [1 + (header[1:2] == ["gender"])]
    names = [row[column] for column in columns if column < len(row)]
    if columns[-1] == len(header) - 1:  # the last heading stands for any number of utterances
        names += row[len(header) :]
    if "side" in header[: len(row)]:
        return [id_with_side(name, row[header.index("side")]) for name in names]
    return names
