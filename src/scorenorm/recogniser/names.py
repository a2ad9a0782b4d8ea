"""The names that a watchlist accepts."""

from collections.abc import Sequence

from scorenorm.errors import ScorenormError
from scorenorm.formats.names import canonical, loose_spelling


def new_names(given: Sequence[str], enrolled: Sequence[str], *, exact: bool) -> list[str]:
    """The names as they are kept. Unless `exact`, none may be spelt almost like another."""
    taken = set(map(canonical, enrolled))
    spellings = {} if exact else {loose_spelling(name): name for name in enrolled}
    for name in given:
        if not (isinstance(name, str) and name and name == name.strip() and name.isprintable()):
            raise ScorenormError(
                f"{name!r} cannot be a name. Give printable text, with no space at its ends."
            )
        if canonical(name) in taken:
            raise ScorenormError(
                f"{name!r} is already enrolled. To give them more samples, add --add (in Python, "
                "add=True). For another person, use another name."
            )
        taken.add(canonical(name))
        if not exact and (alike := spellings.setdefault(loose_spelling(name), name)) != name:
            raise ScorenormError(
                f"{name!r} is spelt almost like {alike!r}. If they are one person, use one name. "
                "If they are two people, add --exact-names (in Python, exact_names=True)."
            )
    return list(map(canonical, given))
