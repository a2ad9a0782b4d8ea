"""Why things were left out, in a few lines however many they are."""

import re
from collections import defaultdict
from collections.abc import Iterable

from scorenorm.store.notes import Note

_MOST_CAUSES = 8
_PARTICULARS = re.compile(r"""(?<!\w)['"].*['"]( and \S+ more)?|\d+([.,]\d+)*""")


def causes(notes: Iterable[Note]) -> list[tuple[str, list[str]]]:
    """Each cause and its names, commonest first. Quoted words and numbers make no new cause."""
    alike = defaultdict(list)
    for note in notes:
        alike[_PARTICULARS.sub("…", note.reason.removeprefix(f"{note.name}: "))].append(note)
    found = [
        (same[0].reason if len({note.reason for note in same}) == 1 else cause, same)
        for cause, same in alike.items()
    ]
    found.sort(key=lambda each: (-len(_names(each[1])), each[0]))
    if len(found) > _MOST_CAUSES:
        rare = [note for _, same in found[_MOST_CAUSES - 1 :] for note in same]
        found[_MOST_CAUSES - 1 :] = [("other reasons", rare)]
    return [(cause, _names(same)) for cause, same in found]


def _names(notes: Iterable[Note]) -> list[str]:
    return list(dict.fromkeys(note.name for note in notes))
