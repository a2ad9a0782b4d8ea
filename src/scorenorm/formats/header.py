"""What the headings of a trial list or score file mean, and which line holds them."""

import math
import re
from collections.abc import Sequence

from scorenorm.formats.cells import BLANKS, NUMBER, column_type, counts_rows, is_value, label_of
from scorenorm.formats.rows import Header, Row, find_header, usual_width

_MODEL = r"(model|enroll?(ment|ed)?|(bio)?ref(erence)?|gallery)"
_TEST = r"(test|probe|eval(uation)?|query)"
_AUDIO = r"(utt|utterance|file|filename|path|wav|audio|segment|template)"
_SPEAKER = r"(speaker|spk|subject|identity|client)(id)?"
_RATIO = r"(lr|likelihoodratio)s?"
# The base of the logarithm under each heading of likelihood ratios. 0 is for the ratios themselves.
RATIOS = {
    rf"(log10|lg)(l?{_RATIO})|(l|log)?{_RATIO}(log|base)?10": 10,
    rf"log2(l?{_RATIO})|(l|log)?{_RATIO}(log|base)2": 2,
    rf"(l|ln|loge?){_RATIO}": math.e,
    _RATIO: 0,
}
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
    "score": (r"scores?|llr|similarity|cosine", *RATIOS),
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
_DECISION = re.compile(
    r"deci[sd]|^dec$|pred|accept|reject|verdict|verified|hyp|yhat|estimat|thresh"
)
# In a key these head the truth. Beside scores they may be what the system made of them.
_OUTCOME = re.compile(r"(?!.*(tru|expect|actual)).*(correct|error|result|outcome|output|system)")
TRUTH = re.compile(r"y|lab|class|genuine|match|mated|actual|expected|gold")
ROW_NUMBER = re.compile(
    r"|unnamed:\d+|level0|(trial|pair|row|line|serial|sl?\.?)?(index|idx|id|no\.?|nr|num(ber)?)"
    r"|n|trial|pair|row|line"
)
_DETAIL = re.compile(
    r"(same|cross)?(gender|sex|lang(uage)?|cond(ition)?|channel|device|room|phrase|nationality)s?"
    r"|age|dur(ation)?|len(gth)?|seconds|frames|snr|quality|fold|split|threshold|time(stamp)?"
    r"|(note|remark|comment)s?"
)


def plain(heading: str) -> str:
    return re.sub(r"[\s_#()-]", "", heading.lower())


def role_named(heading: str) -> str | None:
    word = plain(heading)
    return next(
        (role for role, names in ROLES.items() if re.fullmatch("|".join(names), word)), None
    )


def ratio_base(heading: str) -> float | None:
    """As in RATIOS; None unless the heading names likelihood ratios."""
    return next((b for names, b in RATIOS.items() if re.fullmatch(names, plain(heading))), None)


def names_decisions(heading: str, scored: bool) -> bool:
    word = plain(heading)
    return bool(_DECISION.search(word) or (scored and _OUTCOME.match(word)))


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


def list_header(lines: list[str], rows: list[Row], separator: str | None) -> Header | None:
    """The header among the `lines` of a list, whose names may be unknown."""
    width = usual_width(cells for _, cells in rows)
    whole = [row for row in rows if len(row[1]) == width][:200]

    def completed(header: Header) -> Header:
        """R leaves the row numbers without a heading, and so does pandas with spaces."""
        if width == len(header.cells) + 1 > 2 and header.line + 1 == whole[0][0]:
            return header._replace(
                cells=[""] * counts_rows([c[0] for _, c in whole]) + header.cells
            )
        return header

    def rate(header: Header) -> int | None:
        cells = completed(header).cells
        if len(cells) < width or (len(cells) > width and not separator):
            return 0
        roles = set(map(role_named, cells))
        if header.commented and None in roles:
            return 0
        roles &= {"model", "test", "score", "label", "side"}
        values = list(map(is_value, cells))
        # `target` is both a name and a label, so a row with a label needs two names.
        named = len(roles) > 1 or (roles & {"score", "label"} and not any(values))
        if named and not any(map(NUMBER.fullmatch, cells)):
            return 1 + len(roles)
        if all(number != header.line for number, _ in rows):
            return 0
        if _differs_from_data(cells, [row for number, row in whole if number > header.line]):
            return 1
        return None if any(values) and values == list(map(is_value, whole[-1][1])) else 0

    header = find_header(lines, rate, [separator]) if whole else None
    return header and completed(header)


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
    labels = [cell for cell, column in values if _could_be_label(cell, column)]
    words = len(values) - len(labels)
    if words > 1 or (words and any(map(role_named, cells))) or not ids:
        return words > 0 and not any(cell in column for cell, column in ids)
    # As in `a,b,target`, plain words above ids of another pattern are names too.
    wordy = len(ids) > 1 < len(rows) and all(label_of(cell) == 1 for cell in labels)
    names = [
        role_named(cell)
        or _ID.fullmatch(plain(cell))
        or (words and _shape(cell) not in map(_shape, column))
        or (wordy and "0" not in _shape(cell) and all("0" in _shape(name) for name in column))
        for cell, column in ids
        if _stem(cell) not in map(_stem, column)
    ]
    return len(list(filter(None, names))) >= min(len(ids), 2)


def _could_be_label(cell: str, column: Sequence[str]) -> bool:
    """`target` and `same` are headings too. They are labels only among their own kind."""
    words = " ".join(set(column)).lower()
    own_kind = not role_named(cell) or cell.lower() in words or "diff" in words
    is_label = label_of(cell, codes=len(cell) == len(column[0])) is not None
    return is_label and column_type(column) in ("label", "boolean") and own_kind


def _stem(name: str) -> str:
    return re.sub(r"\d+", "", name)


def _shape(name: str) -> str:
    """The pattern of an id: `id10270/x6u/01.wav` gives `0/0/0.a`."""
    return re.sub(r"[^\W_]+", lambda word: "a" if word[0].isalpha() else "0", name)
