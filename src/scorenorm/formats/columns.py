"""Finds the role of each column in a trial list or score file: model, test, score or label."""

import re
from collections.abc import Callable
from typing import NamedTuple

from scorenorm.errors import ScorenormError, likely_meant, warn
from scorenorm.formats import header as headings
from scorenorm.formats.cells import (
    LABEL_ADVICE,
    LABEL_TYPES,
    NUMBER,
    column_type,
    counts_rows,
    is_value,
    label_of,
)
from scorenorm.formats.header import ROLES, claim_to_truth, plain, ratio_base, role_named
from scorenorm.formats.layouts import (
    APPLY,
    MATRIX,
    Roles,
    fitting_layout,
    with_stand_ins,
    with_usable_tests,
)
from scorenorm.formats.rows import Row, rows_of, separator_of, usual_width

# Rates how well a column of models and a column of tests match the trials of another file.
Match = Callable[[list[str], list[str]], float]

_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_NEGATED = re.compile(r"non.?target|impost|diff|mismatch|spoof|attack|fake|not.?same", re.I)
_SCORES = re.compile(r"score|llr|plda|cos|[sztc]norm", re.IGNORECASE)
_WIDEST = 100
_FEWEST_ROW_NUMBERS = 10  # fewer whole scores may rise by chance


class UnclearColumnsError(ScorenormError):
    """The columns have several possible readings, or none."""


class Reading(NamedTuple):
    """How to read one file."""

    separator: str | None
    width: int
    skipped_lines: int  # the header and all above it
    roles: Roles  # in a matrix, only that of the rows' ids
    header: list[str]
    layout: str
    decimal_comma: bool


def parse_columns(columns: str) -> list[str | None]:
    """The roles in a `columns` option such as "label,model,test,-"; None for a skipped one."""
    roles: list[str | None] = []
    for word in columns.replace(",", " ").split():
        role = role_named(word)
        if role is None and word not in ("-", "_", "skip"):
            raise ScorenormError(
                f"`columns`: `{word}` is not a role. {likely_meant(word, [*ROLES, 'skip'])}"
            )
        if role and role in roles:
            raise ScorenormError(f"`columns`: `{role}` is named twice. Use `skip` for one.")
        roles.append(role)
    if ("model_speaker" in roles) != ("test_speaker" in roles):
        raise ScorenormError("`columns`: name both `model_speaker` and `test_speaker`, or neither.")
    if not any(roles) or (("model" in roles) != ("test" in roles) and "test_speaker" not in roles):
        raise ScorenormError("`columns`: name both `model` and `test`, as in model,test,score.")
    return roles


def find_reading(
    text: str, name: str, *, columns: str | None, scored: bool, option: str, match: Match | None
) -> Reading:
    """Take the roles from `columns`, else from the header, else from the values in `text`."""
    lines = text.split("\n")
    separator = None if _are_decimal_commas(lines) else separator_of(lines, values=1)
    rows = list(rows_of(lines, separator, name, is_row=lambda row: any(map(is_value, row[1:]))))
    rows = rows or list(rows_of(lines, separator, name))
    named = [] if columns is None else parse_columns(columns)
    if scored and (matrix := _matrix(rows, named, separator)):
        return matrix
    skipped, _, header, _ = headings.list_header(lines, rows, separator) or (0, None, [], False)
    if not (rows := [row for row in rows if row[0] > skipped]):
        raise ScorenormError(
            f"{name}: it holds no {'scores' if scored else 'trials'}. "
            "Check the step that should have written it."
        )
    width = len(header) if header and separator else usual_width(cells for _, cells in rows)
    if width > _WIDEST:
        raise ScorenormError(
            f"{name}: {width:,} columns. Give one trial per line, or a matrix of scores with ids "
            "in its first row and first column."
        )
    values = [[cells[i] for _, cells in rows if len(cells) > i] for i in range(width)]
    place, header = f"{name}, line {rows[0][0]}", header if len(header) == width else []
    if len(named) > width:
        raise ScorenormError(
            f"{place}: `{option}` names {len(named)} columns, but the file has {width}."
        )
    if named:
        roles = with_stand_ins({role: column for column, role in enumerate(named) if role})
        layout, roles = option, with_usable_tests(roles, values)
    elif list(map(plain, header)) == headings.APPLY_HEADER:
        layout, roles = APPLY, {"test": 0, "model": 1, "score": 2, "llr": 3}
    else:
        types = _column_types(header, values, scored)
        layout, found = _readings(types, header, values, scored)
        if match and len(found) > 1 and all("model" in roles for roles in found):
            rates = [match(values[roles["model"]], values[roles["test"]]) for roles in found]
            found = [roles for roles, rate in zip(found, rates, strict=True) if rate == max(rates)]
        if len(found) != 1:
            raise _unclear_columns(place, rows[0][1], found, types, scored, option)
        roles = _checked(found[0], header, types, values, name, option)
    scores = values[roles["score"]] if "score" in roles else []
    return Reading(separator, width, skipped, roles, header, layout, _has_decimal_comma(scores))


def _has_decimal_comma(scores: list[str]) -> bool:
    """1,234 does not show one, since the comma may separate thousands."""
    return any("," in cell and not _THOUSANDS.fullmatch(cell) for cell in scores)


def _are_decimal_commas(lines: list[str]) -> bool:
    """0,54 is one score, unless one side of the comma is a column of labels."""
    numbers = [line.strip() for line in lines[:200] if line.strip() and "#" not in line][1:]
    if not numbers or not all(map(NUMBER.fullmatch, numbers)):
        return False
    units, _, decimals = map(set, zip(*(number.partition(",") for number in numbers), strict=True))
    return units != {"0", "1"} and not decimals <= {"0", "1"}


def _matrix(rows: list[Row], named: list[str | None], separator: str | None) -> Reading | None:
    """Ids in the first row and the first column, and scores everywhere else."""
    if len(rows) < 2 or (width := max(len(cells) for _, cells in rows)) < 3:
        return None
    line, header = rows[0][0], [""] * (len(rows[0][1]) < width) + rows[0][1]
    scores = [[c[i] for _, c in rows[1:] if len(c) > i and c[i]] for i in range(1, min(width, 10))]
    if (
        len(header) != width
        or (named and {*named[:2]} != {"model", "test"})
        or any(column_type(cells) != "real" for cells in scores)
        or any(role_named(cell) == "score" or column_type([cell]) == "real" for cell in header)
    ):
        return None
    side = "test" if (named[0] if named else role_named(header[0])) == "test" else "model"
    return Reading(separator, width, line, {side: 0}, header, MATRIX, _has_decimal_comma(scores[0]))


def _column_types(header: list[str], values: list[list[str]], scored: bool) -> list[str]:
    types = list(map(column_type, values))
    texts = [column for column, found in enumerate(types) if found == "text"]
    if len(texts) == 1 and all(cell.count("*") == 1 for cell in values[texts[0]][:200]):
        types[texts[0]] = "pair"  # ESPnet's `model*test`
    # A column of 0 alone may be the first of many numbered models, beside numbered tests.
    numbered = not texts and any(len({*v}) == 1 for v in values if column_type(v[:1]) == "binary")
    if len(types) > 1 and not numbered and _numbers_rows(values[0], beside_ids=len(texts) > 1):
        types[0] = "index"
    ids = headings.numbered_ids(header)
    for column, heading in enumerate(header):
        found, word = types[column], plain(heading)
        if found in LABEL_TYPES and headings.names_decisions(heading, scored):
            types[column] = "decision"
        elif found not in ("label", "side") and headings.describes(heading):
            types[column] = "ignored"
        elif found == "binary" and headings.TRUTH.fullmatch(word):
            types[column] = "label"
        elif found in ("integer", "binary") and headings.ROW_NUMBER.fullmatch(word):
            types[column] = "index"
        elif found == "text" and len(ids) == 2 and column not in ids:
            types[column] = "ignored"
    return types


def _numbers_rows(cells: list[str], *, beside_ids: bool) -> bool:
    """Whether a first column holds row numbers, perhaps of a shuffled or filtered table."""
    if len(cells) < _FEWEST_ROW_NUMBERS:
        return beside_ids and len(cells) > 2 and counts_rows(cells)
    if not all(cell.isdecimal() and len(cell) < 19 for cell in cells):
        return False
    rising = sorted(set(cells), key=int)
    return len(rising) == len(cells) and (counts_rows(rising) or (beside_ids and rising == cells))


def _readings(
    types: list[str], header: list[str], values: list[list[str]], scored: bool
) -> tuple[str, list[Roles]]:
    # Above ids, `target` is the model and `key` is the trial's name.
    known = headings.roles_in(
        [
            "" if plain(heading) in ("target", "key") and found in ("text", "pair") else heading
            for heading, found in zip(header, types, strict=False)
        ]
    )
    for sides in (), ("model",), ("model", "test"):
        roles = with_stand_ins(known, sides)
        layout, found = fitting_layout(types, roles, values, scored)
        if sides and "test" not in roles:
            found = [each for each in found if headings.NAMES_AUDIO.search(header[each["test"]])]
        if found or "test_speaker" not in known:
            break
    if header and len(found) == 1 and (chosen := found[0].get("label")) is not None:
        # Other labels, whose heading claims the truth at least as firmly, are a second reading.
        found += [
            found[0] | {"label": column}
            for column, heading in enumerate(header)
            if types[column] in LABEL_TYPES
            and column not in found[0].values()
            and claim_to_truth(heading) >= claim_to_truth(header[chosen])
            and list(map(label_of, values[column])) != list(map(label_of, values[chosen]))
        ]
    return layout, found


def _checked(
    roles: Roles,
    header: list[str],
    types: list[str],
    values: list[list[str]],
    name: str,
    option: str,
) -> Roles:
    """Check a reading against the other columns, and add one of likelihood ratios."""
    if "model" not in roles:  # a lone id names the trial, and is not needed
        roles.pop("test", None)
    numberings = [cells for cells, found in zip(values, types, strict=True) if found == "index"]
    if roles.keys() == {"score"} and not all(map(counts_rows, numberings)):
        raise ScorenormError(
            f"{name}: the scores have no ids, and their numbers do not count up one by one. Sort "
            f"them into the key's order or, if they are in it, set `{option}` to skip,score."
        )
    label = roles.get("label")
    if header and label is not None and _NEGATED.search(header[label]) and types[label] != "label":
        raise ScorenormError(
            f"{name}: 1 or true means a target, but the column is headed {header[label]!r}. Write "
            f"target and nontarget in it, or name its role with the `{option}` option."
        )
    if not header or "score" not in roles:
        return roles
    others = [i for i, found in enumerate(types) if found == "real" and i not in roles.values()]
    ratios = [i for i in others if ratio_base(header[i]) is not None]
    if rivals := [header[i] for i in others if i not in ratios and _SCORES.search(header[i])]:
        warn(
            f"{name}: the scores are read from the column {header[roles['score']]!r}, not from "
            f"{rivals[0]!r}. To choose, name the roles with the `{option}` option."
        )
    return (
        roles | {"llr": ratios[0]}
        if ratios and ratio_base(header[roles["score"]]) is None
        else roles
    )


def _unclear_columns(
    place: str, row: list[str], found: list[Roles], types: list[str], scored: bool, option: str
) -> UnclearColumnsError:
    def spelled(roles: Roles) -> str:
        role_of = {column: role for role, column in roles.items()}
        return ",".join(role_of.get(column, "skip") for column in range(max(role_of) + 1))

    if scored and not found and sorted(types) == ["label", "text", "text"]:
        return UnclearColumnsError(
            f"{place}: {' '.join(row)[:100]!r} has two ids and a label, but no score. "
            "Give the file of scores in place of this trial list."
        )
    last = "score" if scored else "label"
    cause = "can be read in several ways" if found else f"are not clearly two ids and a {last}"
    if scored and "index" in types and "real" not in types:
        cause += f" (column {types.index('index') + 1} numbers the rows, so it is not the score)"
    examples = " or ".join(map(spelled, found[:3])) or f"model,test,{last}"
    return UnclearColumnsError(
        f"{place}: the columns of {' '.join(row)[:100]!r} {cause}. Name their roles with the "
        f"`{option}` option, such as {examples}, with `skip` for any other."
        f"{'' if found else ' Labels: ' + LABEL_ADVICE}"
    )
