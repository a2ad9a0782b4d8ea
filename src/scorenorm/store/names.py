"""Users' names as file names."""

import re

from scorenorm.store.digests import digest_of

_TAKEN = {"store", "plots", "logs"}
_LONGEST = 40


def file_name(name: str) -> str:
    """A plain name stays as it is. Any other is made plain, with a digest to keep it unique."""
    plain = re.sub(r"[^\w=-]+", "_", name).lstrip("-=")[:_LONGEST]
    if plain == name and name and name.lower() not in _TAKEN:
        return name
    return f"{plain.strip('_') or 'unnamed'}-{digest_of(name)[:6]}"
