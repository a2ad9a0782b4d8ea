"""What a reader of the results must be told: warnings, and everything that was left out."""

from typing import Literal, NamedTuple


class Note(NamedTuple):
    """A job's notes are passed to the jobs that read its output, and finally to the report."""

    kind: Literal["warning", "file", "utterance", "speaker"]
    name: str  # what was left out; for a warning, the runs concerned if not all
    reason: str
