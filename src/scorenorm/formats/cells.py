"""Recognises labels, numbers and ids in the cells of a trial list or score file."""

import re
from collections import Counter
from collections.abc import Sequence

SPOOF = -2
NUMBER = re.compile(r"[-+−]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
LABEL_ADVICE = (
    "Write target, genuine, true or 1, and nontarget, impostor, false or 0 (or -1 throughout)."
)
LABEL_TYPES = ("label", "boolean", "binary")
_TARGETS = "target tgt tar genuine client same match mated positive pos"
_NONTARGETS = "nontarget non imp impostor imposter different diff nonmatch mismatch nonmated"
_BOOLEANS = {"true": 1, "false": 0, "yes": 1, "no": 0}
_LABELS = {
    **dict.fromkeys(f"1 +1 {_TARGETS}".split(), 1),
    **dict.fromkeys(f"0 -1 negative neg {_NONTARGETS}".split(), 0),
    **_BOOLEANS,
    "misidentified": -1,
    "spoof": SPOOF,
}


def label_of(cell: str) -> int | None:
    """1 for target, 0 for non-target, -1 for misidentified, or SPOOF."""
    # numpy writes 1 as 1.000e+00.
    return _LABELS.get(re.sub(r"(?<=[01])\.0+(e\+00)?$|(?<=^non)[-_ ]", "", cell.lower()))


def id_with_side(segment: str, side: str) -> str:
    """In NIST's lists, the two sides of a call share a segment id."""
    return segment if side.lower() == "a" else f"{segment}:{side.lower()}"


def column_type(cells: Sequence[str]) -> str:
    """The type of most cells in a column. A stray value is reported later, with its line."""
    counts = Counter(cell.lower() for cell in cells)
    if not counts or "bonafide" in counts:  # blank, or ASVspoof's source of the audio
        return "ignored"
    numbers = {cell for cell in counts if NUMBER.fullmatch(cell)}
    labels = {cell for cell in counts if label_of(cell) is not None}
    labelled = sum(counts[cell] for cell in labels)
    if labels - numbers and 2 * labelled >= len(cells):
        return "boolean" if labels - numbers <= _BOOLEANS.keys() else "label"
    if not numbers or 2 * sum(counts[cell] for cell in numbers) < len(cells):
        return "side" if counts.keys() <= {"a", "b"} else "text"
    if numbers <= labels or labelled >= 0.9 * len(cells):
        return "binary"
    return "integer" if all(cell.lstrip("+-").isdigit() for cell in numbers) else "real"


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2... or 1, 2, 3..."""
    return any(list(cells) == list(map(str, range(n, n + len(cells)))) for n in (0, 1))
