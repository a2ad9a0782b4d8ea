"""Finds the role of each column in a trial list or score file: model, test, score or label."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from scorenorm.errors import ScorenormError, likely_meant
from scorenorm.formats.rows import cells_of, is_comment

_LABELS = {
    **dict.fromkeys(("target", "tgt", "true", "1"), 1),
    **dict.fromkeys(("nontarget", "non-target", "imp", "impostor", "false", "0"), 0),
    "misidentified": -1,
}
LABEL_ADVICE = "Write target, tgt, true or 1, and nontarget, non-target, imp, false or 0."
_NAMES = {
    "model": r"(model|enroll?(ment)?)(id|utt|utterance|file|path|wav)?",
    "test": r"(test|segment|probe)(id|utt|utterance|file|path|wav|segment)?",
    "score": r"scores?|llr|similarity|cosine",
    "label": r"labels?|target(type)?|istarget|key|truth|same(speaker)?",
    "side": r"side",
}
_NEGATED = re.compile(r"non.?target|impost|diff|mismatch", re.IGNORECASE)
_NUMBER = re.compile(r"[-+−]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_SEPARATORS = ("\t", ";", ",", "|", None)
_SAMPLE_LINES = 200
_TITLE_LINES = 30
_WIDEST = 100


class Layout(NamedTuple):
    separator: str | None
    width: int
    skipped_lines: int  # the header and all above it
    roles: dict[str, int]
    decimal_comma: bool


def label_of(cell: str) -> int | None:
    """1 for target, 0 for non-target, -1 for misidentified. numpy writes 1 as 1.000e+00."""
    return _LABELS.get(re.sub(r"(?<=^[01])\.0+(e\+00)?$", "", cell.lower()))


def id_with_side(segment: str, side: str) -> str:
    """In NIST's lists, the two sides of a call share a segment id."""
    return segment if side.lower() == "a" else f"{segment}:{side.lower()}"


def parse_columns(columns: str) -> list[str | None]:
    """The roles in a `columns` option such as "label,model,test,-"; None for a skipped one."""
    roles: list[str | None] = []
    for word in columns.replace(",", " ").split():
        role = _role_named(word)
        if role is None and word not in ("-", "_", "skip"):
            raise ScorenormError(
                f"`columns`: `{word}` is not a role. {likely_meant(word, [*_NAMES, 'skip'])}"
            )
        if role and role in roles:
            raise ScorenormError(f"`columns`: `{role}` is named twice. Use `skip` for one.")
        roles.append(role)
    if ("model" in roles) != ("test" in roles) or not any(roles):
        raise ScorenormError("`columns`: name both `model` and `test`, as in model,test,score.")
    return roles


def find_layout(text: str, name: str, *, columns: str | None, scored: bool, option: str) -> Layout:
    """Take the roles from `columns`, else from the header, else from the values in `text`."""
    lines = text.split("\n")
    sample = [line for line in lines if line.strip() and not is_comment(line)][:_SAMPLE_LINES]
    separator = max(_SEPARATORS, key=lambda separator: _separator_rank(sample, separator))
    width = _usual_width([cells_of(line, separator) for line in sample])
    skipped, header = _find_header(lines, separator, width)
    split = [[] if is_comment(line) else cells_of(line, separator) for line in lines[skipped:]]
    if not (rows := list(filter(None, split))):
        raise ScorenormError(
            f"{name}: it holds no {'scores' if scored else 'trials'}. "
            "Check the step that should have written it."
        )
    width = len(header) if header and separator else _usual_width(rows)
    if width > _WIDEST:
        raise ScorenormError(f"{name}: {width:,} columns. Give one trial per line, not a matrix.")
    values = [[row[i] for row in rows if len(row) > i] for i in range(width)]
    place = f"{name}, line {skipped + split.index(rows[0]) + 1}"
    if columns is not None:
        named = parse_columns(columns)
        if len(named) > width:
            raise ScorenormError(
                f"{place}: `{option}` names {len(named)} columns, but the file has {width}."
            )
        roles = {role: column for column, role in enumerate(named) if role}
    else:
        named = [_role_named(cell) for cell in header] if len(header) == width else []
        known = {role: i for i, role in enumerate(named) if role and named.count(role) == 1}
        assignments = _assignments(list(map(_column_type, values)), known, scored)
        if len(assignments) != 1:
            raise _unclear_columns(place, rows[0], assignments, scored, option)
        roles = assignments[0]
        if named and "label" in roles:
            _refuse_negated(header[roles["label"]], values[roles["label"]], name, option)
    scores = values[roles["score"]] if "score" in roles else []
    # 1,234 does not show a decimal comma, since the comma may separate thousands.
    decimal_comma = any("," in cell and not _THOUSANDS.fullmatch(cell) for cell in scores)
    return Layout(separator, width, skipped, roles, decimal_comma)


def _refuse_negated(heading: str, cells: list[str], name: str, option: str) -> None:
    """Under a heading such as `impostor`, 1 and `true` mean the opposite of what they do here."""
    if _NEGATED.search(heading) and any(cell.lower().startswith(("1", "true")) for cell in cells):
        raise ScorenormError(
            f"{name}: 1 or true means a target, but the column is headed {heading!r}. Write target "
            f"and nontarget in it, or name its role with the `{option}` option."
        )


def _role_named(cell: str) -> str | None:
    word = re.sub(r"[\s_#-]", "", cell.lower())
    return next((role for role, names in _NAMES.items() if re.fullmatch(names, word)), None)


def _usual_width(rows: list[list[str]]) -> int:
    counts = Counter(len(row) for row in rows if row)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _separator_rank(lines: list[str], separator: str | None) -> tuple[bool, int]:
    """Ids may hold spaces or commas, so prefer a separator that isolates a score or label."""
    rows = [cells for line in lines if (cells := cells_of(line, separator))]
    width = _usual_width(rows)
    columns = zip(*(row for row in rows if len(row) == width), strict=True)
    kinds = set(map(_column_type, columns))
    return width > 1 and bool(kinds - {"text", "side"}), min(width, 3)


def _find_header(lines: list[str], separator: str | None, width: int) -> tuple[int, list[str]]:
    """The line number and cells of the row above the data that names the most roles."""
    best, most = (0, list[str]()), 1
    for number, line in enumerate(lines[:_TITLE_LINES], 1):
        cells = cells_of(line.lstrip("# "), separator)
        if len(cells) < width or (len(cells) > width and not separator):
            continue
        roles = {_role_named(cell) for cell in cells}
        if is_comment(line) and None in roles:
            continue
        roles.discard(None)
        numbers = any(map(_NUMBER.fullmatch, cells))
        values = numbers or any(label_of(cell) is not None for cell in cells)
        # `target` is both a name and a label, so a row with a label needs two names.
        if not numbers and (len(roles) > 1 or (not values and roles & {"score", "label"})):
            if len(roles) >= most:
                best, most = (number, cells), len(roles) + 1
        elif values and not is_comment(line):
            break
    return best


def _column_type(cells: Sequence[str]) -> str:
    """The type of most cells in a column. A stray value is reported later, with its line."""
    counts = Counter(cell.lower() for cell in cells)
    numbers = {cell for cell in counts if _NUMBER.fullmatch(cell)}
    labels = {cell for cell in counts if label_of(cell) is not None}
    labelled = sum(counts[cell] for cell in labels)
    if labels - numbers and 2 * labelled >= len(cells):
        return "label"
    if not numbers or 2 * sum(counts[cell] for cell in numbers) < len(cells):
        return "side" if counts.keys() <= {"a", "b"} else "text"
    if numbers <= labels or labelled >= 0.9 * len(cells):
        return "binary"
    return "integer" if all(cell.lstrip("+-").isdigit() for cell in numbers) else "real"


def _assignments(kinds: list[str], known: dict[str, int], scored: bool) -> list[dict[str, int]]:
    """Every possible assignment of roles to the columns that the header does not name."""
    free = [column for column in range(len(kinds)) if column not in known.values()]

    def of(*wanted: str) -> list[int]:
        return [column for column in free if kinds[column] in wanted]

    if {"model", "test", "score" if scored else "label"} <= known.keys():
        if "label" not in known and len(of("label")) == 1:
            return [known | {"label": of("label")[0]}]
        return [known]
    if not known and len(kinds) == 8 and kinds[2] == "real" and kinds[3] in ("label", "binary"):
        return [{"model": 0, "test": 1, "score": 2, "label": 3}]  # WeSpeaker's, after AS-norm
    if not known and len(kinds) > 3 and kinds[2] == "side" and "side" not in kinds[:2]:
        return _assignments(kinds, {"side": 2}, scored)
    scores: Sequence[int | None] = [None]
    labels: Sequence[int | None] = [None]
    if scored and "score" not in known:
        scores = of("real") or of("integer", "binary")
    if "label" not in known:
        labels = of("label") or [*of("binary"), None]
    open_ids = [role for role in ("model", "test") if role not in known]
    assignments = []
    for score, label in product(scores, labels):
        ids = [i for i in of("text", "side", "integer", "binary") if i not in (score, label)]
        if len(open_ids) == len(of("text")) and "label" in known:
            ids = of("text")  # the rest are row numbers and the like
        elif len(open_ids) == len(of("text")) and of("label") and not scored:
            ids = [i for i in ids if kinds[i] != "binary"]  # scores that happen to be 0 or 1
        roles = known | {r: i for r, i in (("score", score), ("label", label)) if i is not None}
        bare = scored and not ids and len(open_ids) == 2  # compute-eer's `score label`
        if (score is None or score != label) and (bare or len(ids) == len(open_ids)):
            assignments.append(roles | dict(zip(open_ids, ids, strict=False)))
    return assignments


def _unclear_columns(
    place: str, row: list[str], assignments: list[dict[str, int]], scored: bool, option: str
) -> ScorenormError:
    def spelled(roles: dict[str, int]) -> str:
        role_of = {column: role for role, column in roles.items()}
        return ",".join(role_of.get(column, "skip") for column in range(max(role_of) + 1))

    wanted = "two ids and a score" if scored else "two ids and a label"
    examples = " or ".join(map(spelled, assignments[:3]))
    cause = "can be read in several ways" if assignments else f"are not clearly {wanted}"
    return ScorenormError(
        f"{place}: the columns of {' '.join(row)[:100]!r} {cause}. Name their roles with the "
        f"`{option}` option, such as {examples or 'model,test,' + ('score' if scored else 'label')}"
        f", with `skip` for any other.{'' if assignments else ' Labels: ' + LABEL_ADVICE}"
    )
