"""Speakers' names: which spellings are one name, and which are too alike to trust."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from scorenorm.errors import ScorenormError

# A whole number that passed through a column of floats, as 1272.0 or 1.272e+03.
_FLOAT = re.compile(r"\d{1,15}\.(0+|\d+e\+\d\d)")
_LATIN_ACCENT = re.compile("[\u0300-\u036f]")  # other scripts' marks are letters in their own right


def canonical(name: str) -> str:
    """The one spelling of all that Unicode holds equal. macOS stores an accent apart."""
    return unicodedata.normalize("NFC", name)


def loose_spelling(name: str) -> tuple[str, ...]:
    """A name's runs of letters and of digits, without case, accents, punctuation or leading zeros.

    >>> loose_spelling("Spk_007.") == loose_spelling("spk7") != loose_spelling("spk0-07")
    True
    """
    text = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", name.strip())).casefold()
    if _FLOAT.fullmatch(text) and float(text).is_integer():
        text = f"{float(text):.0f}"
    parts = (
        "".join(letter for letter in run if unicodedata.category(letter)[0] in "LMN")
        for run in re.findall(r"\d+|\D+", text)
    )
    return tuple(part.lstrip("0") or "0" for part in parts if part) or (name,)


def spelt_alike(names: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """Each of `names` that has the `loose_spelling` of one of `others`, with that other."""
    known = {loose_spelling(other): other for other in sorted(set(others))}
    pairs = ((name, known.get(loose_spelling(name))) for name in sorted(set(names)) if known)
    return {name: other for name, other in pairs if other}


def refuse_near_misses(names: Mapping[str, Iterable[str]]) -> None:
    """Fail if two names differ only as `loose_spelling` ignores, in one place or across places.

    `names` holds the names in each place, such as a file. One person under two names would be
    their own impostor.
    """
    seen: dict[tuple[str, ...], tuple[str, str]] = {}
    for place, listed in names.items():
        for name in map(canonical, dict.fromkeys(listed)):
            other, other_place = seen.setdefault(loose_spelling(name), (name, place))
            if other != name:
                where = "" if other_place == place else f" in {other_place}"
                raise near_miss(place, name, other, where)


def near_miss(place: str, name: str, other: str, where: str = "") -> ScorenormError:
    return ScorenormError(
        f"{place}: the speaker {name!r} is spelt almost like {other!r}{where}. If they are one "
        "person, spell the names alike. If they are two people, set `exact_names: true`, or on "
        "the command line add --exact-names."
    )
