"""Whether a speaker label in an STM or RTTM file means the same person in every recording.

A diariser calls the first voice of every file SPEAKER_00, whoever it is.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from scorenorm.errors import a_few

NUMBERED = re.compile(
    r"(?:(?:speaker|spkr?|sp?|cluster|talker|voice|person)[_#-]?)?(\d{1,3})"
    r"|(?:(?:speaker|spkr?)[_-]?)?([a-z])",
    re.IGNORECASE | re.ASCII,
)
ROLE = re.compile(
    r"(agent|customer|client|caller|callee|operator|doctor|patient|interviewer|interviewee"
    r"|host|guest|male|female|man|woman)[_-]?\d{0,2}",
    re.IGNORECASE,
)


def local_labels(labels: Mapping[str, Collection[str]], scope: str | None) -> tuple[set[str], str]:
    """The labels that belong to their recording alone, and a warning if that was inferred.

    `labels` has each recording's labels. `scope` is the corpus's `speaker_labels` setting.
    """
    counts = Counter(label for own in labels.values() for label in own)
    if scope:
        return set(counts) if scope == "local" else set(), ""
    numbers = {
        label: int(match[1]) if match[1] else ord(match[2].lower()) - ord("a")
        for label in counts
        if (match := NUMBERED.fullmatch(label))
    }
    local = set(filter(ROLE.fullmatch, counts))
    if _numbering_restarts(labels.values(), numbers):
        local |= numbers.keys()
    if recurring := sorted(label for label in local if counts[label] > 1):
        return local, (
            f"the labels {a_few(recurring)} look local to each recording, so they count as "
            "different people in each. Give people who recur a name of their own or, if a label "
            "is always the same person, set `speaker_labels: global` on the corpus."
        )
    if recurring := sorted(label for label in numbers if counts[label] > 1):
        return set(), (
            f"the labels {a_few(recurring)} count as the same people in every recording. If each "
            "recording numbers its own speakers, set `speaker_labels: local` on the corpus. "
            "`speaker_labels: global` confirms the present reading."
        )
    return set(), ""


def _numbering_restarts(labels: Collection[Collection[str]], numbers: Mapping[str, int]) -> bool:
    """Whether most recordings count from the start, though some skip a number or name a voice."""
    first = min([1, *numbers.values()])
    numbered = complete = with_gaps = 0
    for own in labels:
        if used := [numbers[label] for label in own if label in numbers]:
            highest = max(used) - first + 1
            numbered += 1
            complete += highest <= len(own)
            with_gaps += highest <= 2 * len(own) and min(used) - first <= len(own) - len(used)
    return 2 * complete > numbered or 3 * with_gaps > 2 * numbered
