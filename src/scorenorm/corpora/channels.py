"""Channel names in manifests and annotations: 1, 2, A, B, left, right."""

import re
from collections.abc import Collection, Mapping

from scorenorm.errors import ScorenormError
from scorenorm.formats.table import BLANKS

NAMED = {"a": 1, "b": 2, "l": 1, "r": 2, "left": 1, "right": 2}
UNCHOSEN = {*BLANKS, "mono", "mix"}


def number_channels(places: Mapping[str, str]) -> dict[str, int]:
    """The channel of each spelling in a manifest. `places` gives a line that uses it.

    If every row says 0, no channel is chosen, and multi-channel files are mixed with a warning.
    0 beside other numbers suggests counting from 0, which would swap the sides of a call.
    """
    channels, zero = {}, None
    for spelling, place in places.items():
        if (number := _number(spelling)) == 0:
            zero = place
        if number is None and spelling.lower() not in {*NAMED, *UNCHOSEN}:
            raise ScorenormError(f"{place}: {spelling!r} is not a channel. Write 1, 2, A or B.")
        channels[spelling] = number or NAMED.get(spelling.lower(), 0)
    if zero and any(channels.values()):
        raise ScorenormError(
            f"{zero}: channel 0 beside channel {max(channels.values())}, but channels count from "
            "1. If yours count from 0, add 1 to each; to mix a file down, write `mix`."
        )
    return channels


def annotated_channels(
    spellings: Mapping[str, Collection[str]],
) -> tuple[dict[str, dict[str, int]], str]:
    """The channel of each spelling in each recording of an STM or RTTM file, and any warning.

    NIST allows any word. A recording with one that names no position has no channel chosen.
    """
    numbers = [{_number(word) for word in own} - {None} for own in spellings.values()]
    from_zero = any(0 in own and len(own) > 1 for own in numbers)
    channels = {}
    for recording, own in spellings.items():
        found = {
            word: NAMED.get(word.lower(), 0) if (n := _number(word)) is None else n + from_zero
            for word in own
        }
        channels[recording] = found if all(found.values()) else dict.fromkeys(own, 0)
    if from_zero:
        return channels, "a recording has channel 0 beside others, so channels count from 0 here."
    if {0} in numbers and any(own - {0} for own in numbers):
        return channels, (
            "some recordings are on channel 0 and others are not. 0 counts as no channel, and 1 as "
            "the first. If yours count from 0, add 1 to each."
        )
    return channels, ""


def _number(spelling: str) -> int | None:
    match = re.fullmatch(r"(?:ch(?:an|annel)?[_ -]?)?(\d{1,3})([.,]0+)?", spelling.lower())
    return int(match[1]) if match else None
