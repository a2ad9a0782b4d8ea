"""Finds the role of each column in a trial list or score file: model, test, score or label."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from scorenorm.errors import ScorenormError, likely_meant
from scorenorm.formats import doubts
from scorenorm.formats.cells import (
    LABEL_ADVICE,
    LABEL_TYPES,
    NUMBER,
    column_type,
    counts_rows,
)
from scorenorm.formats.header import (
    DECISION,
    NAMES_AUDIO,
    OUTCOME,
    ROLES,
    ROW_NUMBER,
    TRUTH,
    describes,
    find_header,
    numbered_ids,
    plain,
    role_named,
    roles_in,
)
from scorenorm.formats.rows import cells_of, is_comment

Roles = dict[str, int]  # the column of each role
# Rates how well a column of models and a column of tests match the trials of another file.
Match = Callable[[list[str], list[str]], float]

_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_GENDER, _ATTACK = r"[fm]|(fe)?male", r"-|A\d\d|[A-C]{2}"
_SEPARATORS = ("\t", ";", ",", "|", None)
_SAMPLE_LINES = 200
_WIDEST = 100
_FEWEST_ROW_NUMBERS = 10  # fewer whole scores may rise by chance


class UnclearColumnsError(ScorenormError):
    """The columns have several possible readings, or none."""


class Layout(NamedTuple):
    separator: str | None
    width: int
    skipped_lines: int  # the header and all above it
    roles: Roles
    decimal_comma: bool
    decisions: list[str]  # the headings of columns that hold a system's decisions, not labels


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


def find_layout(
    text: str, name: str, *, columns: str | None, scored: bool, option: str, match: Match | None
) -> Layout:
    """Take the roles from `columns`, else from the header, else from the values in `text`."""
    lines = text.split("\n")
    sample = [line for line in lines if line.strip() and not is_comment(line)][:_SAMPLE_LINES]
    separator = _separator(sample)
    width = _usual_width([cells_of(line, separator) for line in sample])
    skipped, header = find_header(lines, separator, width)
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
    header, decisions = header if len(header) == width else [], []
    if columns is not None:
        named = parse_columns(columns)
        if len(named) > width:
            raise ScorenormError(
                f"{place}: `{option}` names {len(named)} columns, but the file has {width}."
            )
        roles = {role: column for column, role in enumerate(named) if role}
        roles = {
            side: roles[r] for side in ("model", "test") if (r := f"{side}_speaker") in roles
        } | roles
    else:
        types = _column_types(header, values, scored)
        decisions = [heading for heading, t in zip(header, types, strict=False) if t == "decision"]
        found = next(filter(None, _candidates(types, header, values, scored)), [])
        if match and len(found) > 1 and all("model" in roles for roles in found):
            rates = [match(values[roles["model"]], values[roles["test"]]) for roles in found]
            found = [roles for roles, rate in zip(found, rates, strict=True) if rate == max(rates)]
        if header and len(found) == 1 and "label" in found[0]:
            found += doubts.with_rival_labels(found[0], header, types, values)
        if len(found) != 1:
            raise _unclear_columns(place, rows[0], found, types, scored, option)
        [roles] = found
        if roles.keys() == {"score"}:
            doubts.require_order(
                [values[i] for i, t in enumerate(types) if t == "index"], name, option
            )
        if header and "score" in roles:
            doubts.warn_of_other_scores(roles, header, types, name, option)
        if header and "label" in roles:
            doubts.refuse_negated(header[roles["label"]], values[roles["label"]], name, option)
    scores = values[roles["score"]] if "score" in roles else []
    # 1,234 does not show a decimal comma, since the comma may separate thousands.
    decimal_comma = any("," in cell and not _THOUSANDS.fullmatch(cell) for cell in scores)
    return Layout(separator, width, skipped, roles, decimal_comma, decisions)


def _separator(lines: list[str]) -> str | None:
    """Ids may hold spaces or commas, so prefer a separator that isolates a score or label."""

    def rank(separator: str | None) -> tuple[bool, int]:
        rows = [cells for line in lines if (cells := cells_of(line, separator))]
        width = _usual_width(rows)
        columns = zip(*(row for row in rows if len(row) == width), strict=True)
        types = set(map(column_type, columns))
        return width > 1 and bool(types - {"text", "side"}), min(width, 3)

    # 0,54 is one score with a decimal comma, unless one side of the comma is a column of labels.
    numbers = [line.strip().partition(",") for line in lines[1:]]
    if numbers and all(NUMBER.fullmatch("".join(parts)) for parts in numbers):
        units, decimals = {parts[0] for parts in numbers}, {parts[2] for parts in numbers}
        if units != {"0", "1"} and not decimals <= {"0", "1"}:
            return None
    return max(_SEPARATORS, key=rank)


def _usual_width(rows: list[list[str]]) -> int:
    counts = Counter(len(row) for row in rows if row)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _column_types(header: list[str], values: list[list[str]], scored: bool) -> list[str]:
    types = list(map(column_type, values))
    texts = [column for column, found in enumerate(types) if found == "text"]
    if len(texts) == 1 and all(cell.count("*") == 1 for cell in values[texts[0]][:_SAMPLE_LINES]):
        types[texts[0]] = "pair"  # ESPnet's `model*test`
    # A column of 0 alone may be the first of many numbered models, beside numbered tests.
    numbered = not texts and any(len({*v}) == 1 for v in values if column_type(v[:1]) == "binary")
    if len(types) > 1 and not numbered and _numbers_rows(values[0], beside_ids=len(texts) > 1):
        types[0] = "index"
    ids = numbered_ids(header)
    for column, heading in enumerate(header):
        found, word = types[column], plain(heading)
        if found in LABEL_TYPES and (DECISION.search(word) or (scored and OUTCOME.match(word))):
            types[column] = "decision"
        elif found not in ("label", "side") and describes(heading):
            types[column] = "ignored"
        elif found == "binary" and TRUTH.fullmatch(word):
            types[column] = "label"
        elif found in ("integer", "binary") and ROW_NUMBER.fullmatch(word):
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


def _candidates(
    types: list[str], header: list[str], values: list[list[str]], scored: bool
) -> Iterator[list[Roles]]:
    """The possible readings under each set of assumptions, the most usual first."""
    # Above ids, `target` is the model and `key` is the trial's name.
    known = roles_in(
        [
            "" if plain(heading) in ("target", "key") and found in ("text", "pair") else heading
            for heading, found in zip(header, types, strict=False)
        ]
    )
    if "pair" in types and known.keys() <= {"score", "label"}:
        known = known | {"pair": types.index("pair")}

    def one_speaker_per_test(roles: Roles) -> bool:
        if "test_speaker" not in roles:
            return True
        tests = values[roles["test"]]
        return len(set(zip(tests, values[roles["test_speaker"]], strict=False))) == len(set(tests))

    # Where a column of ids is missing, the column of their speakers stands in.
    for sides in ([], ["model"], ["model", "test"]) if "model_speaker" in known else ([],):
        known = {side: known[f"{side}_speaker"] for side in sides} | known
        yield [
            roles
            for roles in filter(one_speaker_per_test, _assignments(types, known, scored))
            if not sides or "test" in known or NAMES_AUDIO.search(header[roles["test"]])
        ]
    if (
        not known
        and len(types) in (4, 5)
        and types[-1] == "real"
        and types[0] != "index"
        and {"label", "boolean"}.isdisjoint(types)
    ):
        # bob writes `claimed_id [model] real_id test score`.
        names = ["model_speaker", "model", "test_speaker", "test", "score"]
        roles = dict(zip(names, [0, *range(len(types))[-4:]], strict=True))
        if one_speaker_per_test(roles) and not {*values[0]}.isdisjoint(values[-3]):
            yield [roles]
    pattern = f"{_GENDER}|{_ATTACK}" if any("spoof" in column for column in values) else _GENDER
    extra = [all(re.fullmatch(pattern, cell) for cell in column) for column in values]
    types = ["ignored" if extra[i] and t == "text" else t for i, t in enumerate(types)]
    yield _assignments(types, known, scored)
    yield _assignments(["id" if t == "index" else t for t in types], known, scored)
    # Text after the last score or label is a remark, if both ids come before it.
    end = max((i + 1 for i, t in enumerate(types) if t in ("real", *LABEL_TYPES)), default=0)
    if types[:end].count("text") == 2:
        yield _assignments(types[:end], known, scored)
    # A lone id names the trial. The score and the label are enough without it.
    if scored and types.count("text") == 1 and "real" in types and "model" not in known:
        rest = ["ignored" if t == "text" else t for t in types]
        no_ids = _assignments(rest, {r: known[r] for r in known.keys() - {"test"}}, scored)
        yield [roles for roles in no_ids if roles.keys() == {"score", "label"}]


def _assignments(types: list[str], known: Roles, scored: bool) -> list[Roles]:
    """Every possible assignment of roles to the columns that the header does not name."""
    free = [column for column in range(len(types)) if column not in known.values()]

    def of(*wanted: str) -> list[int]:
        return [column for column in free if types[column] in wanted]

    if {"model", "test", "score" if scored else "label"} <= known.keys():
        words = of("label") or of("boolean")
        return [{"label": words[0]} | known if len(words) == 1 else known]
    if not known and len(types) == 8 and types[2] == "real" and types[3] in LABEL_TYPES:
        return [{"model": 0, "test": 1, "score": 2, "label": 3}]  # WeSpeaker's, after AS-norm
    if not known and len(types) > 3 and types[2] == "side" and "side" not in types[:2]:
        return _assignments(types, {"side": 2}, scored)
    scores: Sequence[int | None] = [None]
    labels: Sequence[int | None] = [None]
    if scored and "score" not in known:
        # Beside row numbers, whole numbers are more likely ids or labels than scores.
        whole = ["integer"] * ("text" in types) if "index" in types else ["integer", "binary"]
        scores = of("real") or of(*whole)
    if "label" not in known:
        # True and False may be the system's decisions, so they do not outrank 1 and 0.
        labels = of("label") or (
            of("boolean", "binary") if of("boolean") else [*of("binary"), None]
        )
    open_ids = [role for role in ("model", "test") if role not in known and "pair" not in known]
    assignments = []
    for score, label in product(scores, labels):
        ids = [i for i in of("text", "side", "integer", "binary", "id") if i not in (score, label)]
        if not open_ids:
            ids = [i for i in ids if types[i] != "text"]  # remarks
        if len(open_ids) == len(of("text")) and "label" in known:
            ids = of("text")  # the rest are durations and the like
        elif len(open_ids) == len(of("text")) and (of("boolean") or (of("label") and not scored)):
            ids = [i for i in ids if types[i] != "binary"]  # decisions, or scores of 0 or 1
        roles = known | {r: i for r, i in (("score", score), ("label", label)) if i is not None}
        # As in compute-eer's `score label`.
        no_ids = scored and not ids and len(open_ids) == 2 and "model_speaker" not in known
        if (score is None or score != label) and (no_ids or len(ids) == len(open_ids)):
            assignments.append(roles | dict(zip(open_ids, ids, strict=False)))
    return assignments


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
