"""Random draws that depend on names, never on order, sharding or a library's version."""

import hashlib
import json
from collections.abc import Iterable


def derive_seed(*parts: object) -> int:
    """A 63-bit number fixed by the config's seed and the names of a draw."""
    text = json.dumps([str(part) for part in parts])
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1


def shuffled(names: Iterable[str], *parts: object) -> list[str]:
    """A seeded order in which adding or removing one name moves no other."""
    return sorted(names, key=lambda name: derive_seed(*parts, name))
