"""Channel names in manifests and annotations: 1, 2, A, B, left, right."""

import re
from collections.abc import Mapping

from scorenorm.errors import ScorenormError
from scorenorm.formats.table import BLANKS

NAMED = {"a": 1, "b": 2, "l": 1, "r": 2, "left": 1, "right": 2}
UNCHOSEN = {*BLANKS, "mono", "mix"}


def number_channels(places: Mapping[str, str]) -> dict[str, int]:
    """The channel number of each spelling. `places` gives a line that uses it, for messages.

    If every row says 0, no channel is chosen, and multi-channel files are mixed with a warning.
    0 beside other numbers suggests counting from 0, which would swap the sides of a call.
    """
    channels, zero = {}, None
    for spelling, place in places.items():
        word = spelling.lower()
        if match := re.fullmatch(r"(\d{1,3})([.,]0+)?", word):
            channels[spelling] = int(match[1])
            zero = zero if channels[spelling] else place
        elif word in NAMED or word in UNCHOSEN:
            channels[spelling] = NAMED.get(word, 0)
        else:
            raise ScorenormError(f"{place}: {spelling!r} is not a channel. Write 1, 2, A or B.")
    if zero and any(channels.values()):
        raise ScorenormError(
            f"{zero}: channel 0 beside channel {max(channels.values())}, but channels count from "
            "1. If yours count from 0, add 1 to each; to mix a file down, write `mix`."
        )
    return channels
