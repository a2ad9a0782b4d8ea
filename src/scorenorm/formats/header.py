"""Finds the header of a trial list or score file, and the roles that it names."""

import re
from collections.abc import Sequence

from scorenorm.formats.cells import NUMBER, column_type, counts_rows, label_of
from scorenorm.formats.rows import cells_of, is_comment
from scorenorm.formats.table import BLANKS, TITLE_LINES

_MODEL = r"(model|enroll?(ment|ed)?|(bio)?ref(erence)?|gallery)"
_TEST = r"(test|probe|eval(uation)?|query)"
_AUDIO = r"(utt|utterance|file|filename|path|wav|audio|segment|template)"
_SPEAKER = r"(speaker|spk|subject|identity|client)(id)?"
# Each role's headings, in order of preference. Case, spaces, `_` and `-` do not count.
ROLES = {
    "model": (
        r"(model|enroll?(ment)?)(id|utt|utterance|file|path|wav)?",
        rf"{_MODEL}{_AUDIO}?(id)?",
    ),
    "test": (
        r"(test|segment|probe)(id|utt|utterance|file|path|wav|segment)?",
        rf"{_TEST}{_AUDIO}?(id)?",
        r"probekey|testlabel",
    ),
    "score": (r"scores?|llr|similarity|cosine",),
    "label": (
        r"(ground)?truth|gt|ytrue|true(label|class)",
        r"labels?|target(type)?|istarget|key|same(speaker)?",
        r"issame(speaker)?|isgenuine|asvlabel",
    ),
    "side": (r"side",),
    "pair": (r"pair",),
    "model_speaker": (
        rf"claimed(id|{_SPEAKER})",
        rf"{_MODEL}{_SPEAKER}|{_SPEAKER}[1a]",
        r"biorefreferenceid",
    ),
    "test_speaker": (
        rf"(real|true)(id|{_SPEAKER})",
        rf"{_TEST}{_SPEAKER}|{_SPEAKER}[2b]",
        r"probereferenceid",
    ),
}
APPLY_HEADER = ["test", "speaker", "score", "llr", "accepted"]  # what `scorenorm apply` prints
_ID = re.compile(rf"({_AUDIO}|id|{_SPEAKER})(id)?[12ab]?")
NAMES_AUDIO = re.compile(rf"{_AUDIO}|{_TEST}|recording|clip|sample|^id$", re.IGNORECASE)
DECISION = re.compile(r"deci[sd]|pred|accept|reject|verdict|verified|hyp|yhat|estimat|thresh")
# In a key these head the truth. Beside scores they may be what the system made of them.
OUTCOME = re.compile(r"(?!.*(tru|expect|actual)).*(correct|error|result|outcome|output|system)")
TRUTH = re.compile(r"y|lab|class|genuine|match|mated|actual|expected|gold")
ROW_NUMBER = re.compile(
    r"|unnamed:\d+|level0|(trial|pair|row|line|serial|sl?\.?)?(index|idx|id|no\.?|nr|num(ber)?)"
    r"|n|trial|pair|row|line"
)
_DETAIL = re.compile(
    r"(same|cross)?(gender|sex|lang(uage)?|cond(ition)?|channel|device|room|phrase|nationality)s?"
    r"|age|dur(ation)?|len(gth)?|seconds|frames|snr|quality|fold|split|threshold|time(stamp)?"
)
_WORDS = re.compile(r"[^\W\d_]+([_ -][^\W\d_]+)*:?")


def plain(heading: str) -> str:
    return re.sub(r"[\s_#-]", "", heading.lower())


def role_named(heading: str) -> str | None:
    word = plain(heading)
    return next(
        (role for role, names in ROLES.items() if re.fullmatch("|".join(names), word)), None
    )


def claim_to_truth(heading: str) -> int:
    """How firmly a heading says that its labels are the truth: 0 to 3."""
    word = plain(heading)
    if re.fullmatch(rf"{ROLES['label'][0]}|true|actual|expected|gold|reference", word):
        return 3
    return 2 if role_named(word) == "label" else int(bool(TRUTH.fullmatch(word)))


def describes(heading: str) -> bool:
    """Whether a heading such as `same_gender` or `testDuration` names a detail of the audio."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", heading)]
    return any(map(_DETAIL.fullmatch, words)) and "score" not in map(role_named, words)


def numbered_ids(header: Sequence[str]) -> list[int]:
    """The columns under headings such as `file1` and `file2`."""
    pattern = rf"({_AUDIO}|id)(id)?[12ab]"
    return [i for i, heading in enumerate(header) if re.fullmatch(pattern, plain(heading))]


def roles_in(header: Sequence[str]) -> dict[str, int]:
    """The column of each role that the header names once."""
    if list(map(plain, header)) == APPLY_HEADER:
        return {"test": 0, "model": 1, "score": 2, "llr": 3}
    roles: dict[str, int] = {}
    for role, names in ROLES.items():
        for name in names:
            if found := [i for i, cell in enumerate(header) if re.fullmatch(name, plain(cell))]:
                roles |= {role: found[0]} if len(found) == 1 else {}
                break
    roles.pop("pair", None)  # more often a number than two joined ids, which the values show
    if not {"model_speaker", "test_speaker"} <= roles.keys():
        roles = {role: column for role, column in roles.items() if "speaker" not in role}
    return roles


def find_header(lines: list[str], separator: str | None, width: int) -> tuple[int, list[str]]:
    """The header's line number and cells; 0 and no cells if there is none."""
    rows = [cells_of(line.lstrip("# "), separator) for line in lines[: TITLE_LINES + 200]]
    data = [row for row, line in zip(rows, lines, strict=False) if not is_comment(line)]
    data = [row for row in data if len(row) == width]
    if data and width > 2 and counts_rows([row[0] for row in data]):
        # R leaves the row numbers without a heading, and so does pandas with spaces.
        above = rows.index(data[0]) - 1
        if above >= 0 and len(rows[above]) == width - 1:
            rows[above].insert(0, "")
    best, most = (0, list[str]()), 1
    for number, (line, cells) in enumerate(zip(lines, rows[:TITLE_LINES], strict=False), 1):
        if not cells or len(cells) < width or (len(cells) > width and not separator):
            continue
        roles = {role_named(cell) for cell in cells}
        if is_comment(line) and None in roles:
            continue
        roles &= {"model", "test", "score", "label", "side"}
        numbers = any(map(NUMBER.fullmatch, cells))
        values = numbers or any(label_of(cell) is not None for cell in cells)
        # `target` is both a name and a label, so a row with a label needs two names.
        if not numbers and (len(roles) > 1 or (not values and roles & {"score", "label"})):
            if len(roles) >= most:
                best, most = (number, cells), len(roles) + 1
        elif not is_comment(line):
            below = [row for row in rows[number:] if len(row) == width]
            if most == 1 and _differs_from_data(cells, below):
                best = number, cells
            elif values and (most > 1 or best[0] or _strange_words(cells, below[1:]) < 2):
                break  # a trial; a title such as `Scores of run 3` has words where none belong
    return best


def _differs_from_data(cells: list[str], rows: list[list[str]]) -> bool:
    """Whether a row of unknown names is a header, and not a trial with a faulty value."""
    columns = list(zip(cells, zip(*rows, strict=True), strict=False))
    ids = [(cell, column) for cell, column in columns if column_type(column) in ("text", "side")]
    values = [(cell, column) for cell, column in columns if (cell, column) not in ids]
    if len(ids) > 1 and counts_rows(cells[not cells[0] :]):  # pandas numbers unnamed columns
        return True
    for cell, _ in values:
        is_blank = cell.lower() in BLANKS and not (cell == "" == cells[0])
        if is_blank or re.match(r"[-+−#(.]*\d|#", cell):
            return False
    labels = [(cell, column) for cell, column in values if _could_be_label(cell, column)]
    if len(values) - len(labels) > 1 or (
        len(values) > 1 and len(labels) == 1 and role_named(labels[0][0])
    ):
        return not any(cell in column for cell, column in ids)
    if len(ids) > 1 and all(label_of(cell) == 1 for cell, _ in labels):  # as in `a,b,target`
        names_only = [cell for cell, _ in ids], list(zip(*(c for _, c in ids), strict=True))
        if len(rows) > 1 and _strange_words(*names_only) == len(ids):
            return True
    names = [
        role_named(cell)
        or _ID.fullmatch(plain(cell))
        or (len(values) > len(labels) and _shape(cell) not in map(_shape, column))
        for cell, column in ids
        if _stem(cell) not in map(_stem, column)
    ]
    if not ids:
        return len(values) > len(labels)
    return len(list(filter(None, names))) >= min(len(ids), 2)


def _strange_words(cells: Sequence[str], rows: Sequence[Sequence[str]]) -> int:
    """How many cells are plain words, above a column that has none."""
    return sum(
        bool(_WORDS.fullmatch(cell)) and not any(map(_WORDS.fullmatch, column))
        for cell, column in zip(cells, zip(*rows, strict=True), strict=False)
    )


def _could_be_label(cell: str, column: Sequence[str]) -> bool:
    """`target` and `same` are headings too. They are labels only among their own kind."""
    words = " ".join(set(column)).lower()
    own_kind = not role_named(cell) or cell.lower() in words or "diff" in words
    return label_of(cell) is not None and column_type(column) in ("label", "boolean") and own_kind


def _stem(name: str) -> str:
    return re.sub(r"\d+", "", name)


def _shape(name: str) -> str:
    """The pattern of an id: `id10270/x6u/01.wav` gives `0/0/0.a`."""
    return re.sub(r"[^\W_]+", lambda word: "a" if word[0].isalpha() else "0", name)
