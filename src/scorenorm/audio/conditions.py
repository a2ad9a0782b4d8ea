"""The names of simulated conditions, such as `reverb+noise_5db+gsm`. The planner reads these."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from scorenorm.errors import ScorenormError

CLEAN = "clean"
OPUS_KILOBITS = 6, 256  # libopus's range for one channel
LARGEST_SNR = 100
SHORTEST_SECONDS = 0.5

_NUMBER = r"(?P<number>-?\d+(?:\.\d+)?)"
_STEPS = [
    r"(?P<kind>telephone|reverb|mulaw|gsm)",
    rf"(?P<kind>noise|babble) *_ *{_NUMBER} *db",
    rf"(?P<kind>opus)_{_NUMBER} *k",
    rf"(?P<kind>first)_{_NUMBER} *s",
    rf"(?P<kind>noise) *: *(?P<folder>.+?) *@ *{_NUMBER} *db",
    r"(?P<kind>reverb) *: *(?P<folder>.+)",
]
_UNITS = {"noise": "db", "babble": "db", "opus": "k", "first": "s"}
# A folder's name may hold a plus sign too.
_BETWEEN_STEPS = re.compile(r"\+(?= *(?:telephone|reverb|mulaw|gsm|noise|babble|opus|first))", re.I)


class Sound(NamedTuple):
    """A span of a file that a step mixes in or convolves with."""

    path: str
    digest: str
    channel: int
    start: float
    end: float


class Step(NamedTuple):
    kind: str
    number: str = ""  # an SNR in dB, a bit rate in kbit/s, or seconds
    folder: str = ""  # of a user's sounds

    def __str__(self) -> str:
        if self.folder:
            return f"{self.kind}:{self.folder}" + f"@{self.number}db" * bool(self.number)
        return f"{self.kind}_{self.number}{_UNITS[self.kind]}" if self.number else self.kind

    @property
    def source(self) -> str:
        """Equal for the steps that draw on the same sounds, and blank if it needs none."""
        return f"{self.kind}:{self.folder}" if self.folder or self.kind == "babble" else ""


def steps_of(condition: str) -> list[Step]:
    """
    >>> [step.kind for step in steps_of("Reverb + noise:street@5dB")]
    ['reverb', 'noise']
    """
    if condition.strip().lower() == CLEAN:
        return []
    return [_step(text.strip(), condition) for text in _BETWEEN_STEPS.split(condition)]


def condition_name(steps: list[Step]) -> str:
    return "+".join(map(str, steps)) or CLEAN


def without_shortening(condition: str) -> str:
    return condition_name([step for step in steps_of(condition) if step.kind != "first"])


def kept_seconds(condition: str) -> float | None:
    """How much of a test the condition keeps, if not all."""
    return min((float(s.number) for s in steps_of(condition) if s.kind == "first"), default=None)


def has_babble(conditions: Iterable[str]) -> bool:
    return any(step.kind == "babble" for each in conditions for step in steps_of(each))


def _step(text: str, condition: str) -> Step:
    match = next(filter(None, (re.fullmatch(each, text, re.I) for each in _STEPS)), None)
    if match is None:
        raise ScorenormError(
            f"{condition!r} is not a condition. Write `clean`, `telephone`, `noise_10db` or "
            "`babble_10db` with any SNR, `reverb`, `mulaw`, `gsm`, `opus_8k` with any bit rate, "
            "`first_2s`, `noise:FOLDER@10db` or `reverb:FOLDER`, or join some with `+`."
        )
    parts = match.groupdict()
    folder = os.path.expanduser(parts.get("folder", ""))
    step = Step(parts["kind"].lower(), parts.get("number", ""), folder.rstrip("/") or folder)
    number, (lowest, highest) = float(step.number or 0), OPUS_KILOBITS
    if step.kind == "opus" and not lowest <= number <= highest:
        raise ScorenormError(f"`{step}`: give Opus a bit rate from {lowest}k to {highest}k.")
    if step.kind == "first" and number < SHORTEST_SECONDS:
        raise ScorenormError(
            f"`{step}` leaves too little speech. Keep {SHORTEST_SECONDS} s or more."
        )
    if _UNITS.get(step.kind) == "db" and abs(number) > LARGEST_SNR:
        raise ScorenormError(f"`{step}`: give an SNR from -{LARGEST_SNR} to {LARGEST_SNR} dB.")
    return step
