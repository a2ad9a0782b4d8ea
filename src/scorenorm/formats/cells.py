"""Recognises labels, numbers and ids in the cells of a list."""

import math
import re
from collections import Counter
from collections.abc import Sequence

SPOOF = -2
NUMBER = re.compile(r"[-+−]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
BLANKS = frozenset({"", "-", "?", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", "unknown"})
LABEL_ADVICE = (
    "Write target, genuine, true or 1, and nontarget, impostor, false or 0 (or -1 throughout)."
)
LABEL_TYPES = ("label", "boolean", "binary")
_TARGETS = "target tgt tar genuine client same samespeaker match mated positive pos targetcorrect"
_NONTARGETS = (
    "nontarget non imp impostor imposter different differentspeaker diff nonmatch mismatch "
    "nonmated negative neg targetwrong impostorcorrect impostorwrong impostercorrect imposterwrong"
)
_BOOLEANS = {"true": 1, "false": 0, "yes": 1, "no": 0}
_LABELS = {
    **dict.fromkeys(f"1 +1 {_TARGETS}".split(), 1),
    **dict.fromkeys(f"0 -1 {_NONTARGETS}".split(), 0),
    **_BOOLEANS,
    "misidentified": -1,
    "spoof": SPOOF,
}
# These could be ids, so they count as labels only in a column of nothing else. The first of each
# set is the target. With pass phrases that is TC alone: the target speaker, and the correct phrase.
_CODES = ("y", "n"), ("t", "f"), ("ss", "ds"), ("tc", "tw", "ic", "iw")
_CODED = {code: int(code == codes[0]) for codes in _CODES for code in codes}


def label_of(cell: str, *, codes: bool = True) -> int | None:
    """1 for target, 0 for non-target, -1 for misidentified, or SPOOF."""
    # numpy writes 1 as 1.000e+00.
    word = re.sub(r"(?<=[01])\.0+(e\+00)?$|(?<=[a-z]{3})[-_ ](?=[a-z]{3})", "", cell.lower())
    return _LABELS.get(word, _CODED.get(word) if codes else None)


def number_in(cell: str, *, decimal_comma: bool = True) -> float:
    """NaN if the cell holds no number."""
    try:
        return float((cell.replace(",", ".") if decimal_comma else cell).replace("−", "-"))
    except ValueError:
        return math.nan


def is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) or label_of(cell, codes=False) is not None


def id_with_side(segment: str, side: str) -> str:
    """In NIST's lists, the two sides of a call share a segment id."""
    return segment if side.lower() == "a" else f"{segment}:{side.lower()}"


def column_type(cells: Sequence[str]) -> str:
    """The type of most cells in a column. A stray value is reported later, with its line."""
    counts = Counter(cell.lower() for cell in cells)
    if not counts or "bonafide" in counts:  # blank, or ASVspoof's source of the audio
        return "ignored"
    for codes in _CODES:
        if counts.keys() <= {*codes} and len(codes[0]) > 1:
            return "label"
        if counts.keys() == {*codes} or (cells[0] in ("Y", "N", "T") and len(counts) == 1):
            return "boolean"
    numbers = {cell for cell in counts if NUMBER.fullmatch(cell)}
    labels = {cell for cell in counts if label_of(cell, codes=False) is not None}
    labelled = sum(counts[cell] for cell in labels)
    if labels - numbers and 2 * labelled >= len(cells):
        return "boolean" if labels - numbers <= _BOOLEANS.keys() else "label"
    if not numbers or 2 * sum(counts[cell] for cell in numbers) < len(cells):
        return "side" if counts.keys() <= {"a", "b"} else "text"
    if numbers <= labels or labelled >= 0.9 * len(cells):
        return "binary"
    # Among ids in hexadecimal, 2e2 is no fraction.
    return "integer" if all(re.fullmatch(r"[-+]?\d+(e\d+)?", cell) for cell in numbers) else "real"


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2... or 1, 2, 3..."""
    return any(list(cells) == list(map(str, range(n, n + len(cells)))) for n in (0, 1))
