"""The named layouts of trial lists and score files, and the columns that fit them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from scorenorm.formats.cells import LABEL_TYPES

Roles = dict[str, int]  # the column of each role
MATRIX, APPLY = "matrix", "scorenorm apply"  # these two are known by their headers

_ID_TYPES = ("text", "side", "integer", "binary", "detail", "remark")
_FITS = {
    "score": ("real",),
    "label": LABEL_TYPES,
    "side": ("side",),
    "number": ("real", "integer", "binary"),
    "flag": ("boolean",),
}
_GENDER, _ATTACK = r"[fm]|(fe)?male", r"-|A\d\d|[A-C]{2}"


class Fixed(NamedTuple):
    """Columns in one order, with no header. A `number` or `flag` is not used."""

    name: str
    columns: str

    def readings(self, types: list[str], known: Roles, scored: bool) -> list[Roles]:
        roles = self.columns.split()
        if known or len(roles) != len(types) or (scored and "score" not in roles):
            return []
        if not all(t in _FITS.get(role, _ID_TYPES) for role, t in zip(roles, types, strict=True)):
            return []
        return [with_stand_ins({r: i for i, r in enumerate(roles) if r not in ("number", "flag")})]


class AnyOrder(NamedTuple):
    """The `ids` in their order, with a score and perhaps a label anywhere among them."""

    name: str
    ids: tuple[str, ...] = ("model", "test")
    id_types: tuple[str, ...] = _ID_TYPES
    spare: tuple[str, ...] = ()  # the types of column that may be left over
    needs_label: bool = False

    def readings(self, types: list[str], known: Roles, scored: bool) -> list[Roles]:
        def free(*wanted: str) -> list[int]:
            return [i for i, t in enumerate(types) if t in wanted and i not in known.values()]

        if len(self.ids) < 2 and known.keys() - {"score", "label", *self.ids}:
            return []
        missing = [role for role in self.ids if role not in known]
        worded = free("label") or free("boolean")
        if not missing and len(self.ids) == 2 and ("score" if scored else "label") in known:
            return [{"label": worded[0]} | known if len(worded) == 1 else known]
        texts = free(*{"text", "detail", "remark"}.difference(self.spare))
        scores: Sequence[int | None] = [None]
        labels: Sequence[int | None] = [None]
        if scored and "score" not in known:
            # Beside row numbers, whole numbers are more likely ids or labels than scores.
            whole = ["integer"] * bool(texts) if "index" in types else ["integer", "binary"]
            scores = free("real") or free(*whole)
        if "label" not in known:
            # True and False may be the system's decisions, so they do not outrank 1 and 0.
            labels = free("label") or free("boolean", "binary")
            labels = labels if worded or self.needs_label else [*labels, None]
        candidates = free(*{*_ID_TYPES, *self.id_types, "pair"}.difference(self.spare))
        if self.ids and not missing:
            candidates = [i for i in candidates if i not in texts]
        elif len(texts) == len(missing) and "label" in known:
            candidates = texts  # the rest are durations and the like
        elif len(texts) == len(missing) and (free("boolean") or (worded and not scored)):
            candidates = [i for i in candidates if types[i] != "binary"]  # decisions, or scores
        found = []
        for score, label in product(scores, labels):
            ids = [i for i in candidates if i not in (score, label)]
            fit = len(ids) == len(missing) and all(types[i] in self.id_types for i in ids)
            if fit and (score is None or score != label):
                roles = zip(["score", "label", *missing], [score, label, *ids], strict=True)
                found.append(known | {role: i for role, i in roles if i is not None})
        return found


# The first layout that fits is taken. Those that leave columns over come last.
LAYOUTS = (
    Fixed("WeSpeaker, normalised", "model test score label number number number number"),
    Fixed("NIST key", "model test side label"),
    Fixed("NIST output", "model test side score"),
    Fixed("NIST output, with labels", "model test side score label"),
    Fixed("RedDots", "model test label flag flag flag"),
    AnyOrder("ESPnet", ("pair",), ("pair",)),
    AnyOrder("Kaldi, VoxCeleb, SpeechBrain"),
    AnyOrder("compute-eer", ()),
    Fixed("bob", "model_speaker test_speaker test score"),
    Fixed("bob, with models", "model_speaker model test_speaker test score"),
    AnyOrder("SASV, or with genders", spare=("detail",)),
    AnyOrder("compute-eer, with genders", (), spare=("detail",)),
    AnyOrder("numbered ids", id_types=(*_ID_TYPES, "index"), spare=("detail",)),
    AnyOrder("with remarks", spare=("detail", "remark")),
    AnyOrder("named trials", ("test",), ("text",), spare=("detail",), needs_label=True),
)


def with_stand_ins(roles: Roles, sides: Sequence[str] = ("model", "test")) -> Roles:
    """Where a column of ids is missing, the column of their speakers stands in."""
    return {side: roles[f"{side}_speaker"] for side in sides if "test_speaker" in roles} | roles


def fitting_layout(
    types: list[str], known: Roles, values: list[list[str]], scored: bool
) -> tuple[str, list[Roles]]:
    """The first layout that fits the columns' types and the `known` roles, and its readings."""
    types = _with_spare_types(types, values)
    for layout in LAYOUTS:
        found = [
            with_usable_tests(roles, values) for roles in layout.readings(types, known, scored)
        ]
        found = [roles for roles in found if scored or roles.keys() & {"model", "pair"}]
        if found := [roles for roles in found if _speakers_fit(roles, values, headed=bool(known))]:
            return layout.name, found
    return "", []


def with_usable_tests(roles: Roles, values: list[list[str]]) -> Roles:
    """bob allows one label for every test. Such tests go by their speakers."""
    if "test_speaker" not in roles:
        return roles
    tests, speakers = ({*values[roles[role]]} for role in ("test", "test_speaker"))
    return roles | {"test": roles["test_speaker"]} if len(tests) == 1 < len(speakers) else roles


def _speakers_fit(roles: Roles, values: list[list[str]], *, headed: bool) -> bool:
    """Whether the columns that are taken for speakers behave like speakers."""
    if "test_speaker" not in roles:
        return True
    claimed, real, tests = (values[roles[r]] for r in ("model_speaker", "test_speaker", "test"))
    if len(set(zip(tests, real, strict=False))) != len(set(tests)):
        return False
    if headed or tests is not real:
        return headed or not {*claimed}.isdisjoint(real)
    # Two columns of utterances would agree only once for each, where it meets itself.
    own = Counter(a for a, b in zip(claimed, real, strict=False) if a == b)
    return own.total() > len(own)


def _with_spare_types(types: list[str], values: list[list[str]]) -> list[str]:
    """Mark genders and attacks as `detail`, and text after the ids and values as `remark`."""
    pattern = f"{_GENDER}|{_ATTACK}" if any("spoof" in column for column in values) else _GENDER
    types = [
        "detail" if found == "text" and all(re.fullmatch(pattern, c) for c in cells) else found
        for found, cells in zip(types, values, strict=True)
    ]
    end = max((i + 1 for i, t in enumerate(types) if t in ("real", *LABEL_TYPES)), default=0)
    if types[:end].count("text") == 2:
        types[end:] = ["remark" if t in _ID_TYPES else t for t in types[end:]]
    return types
