"""Turns as lines of NIST's RTTM, whose fields cannot hold a space."""

import re
from urllib.parse import quote

_UNSAFE = re.compile(r"[\s%<>\x00-\x1f\x7f\ud800-\udfff]")


def rttm_line(recording: str, channel: int, start: float, end: float, speaker: str) -> str:
    """Spaces, `%`, angle brackets and control characters in a name are escaped as in a URL.

    >>> rttm_line("news at 6", 1, 2.0, 3.5, "Ann Lee")
    'SPEAKER news%20at%206 1 2.000 1.500 <NA> <NA> Ann%20Lee <NA> <NA>\\n'
    """
    times = f"{start:.3f} {round(end, 3) - round(start, 3):.3f}"
    return f"SPEAKER {_field(recording)} {channel} {times} <NA> <NA> {_field(speaker)} <NA> <NA>\n"


def _field(name: str) -> str:
    return _UNSAFE.sub(lambda found: quote(found[0], errors="surrogateescape"), name)
