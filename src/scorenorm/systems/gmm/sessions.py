"""Which files of a new enrolment share a session, and so a cepstral mean and silence threshold."""

import os
from collections.abc import Sequence

from scorenorm.arrays import Matrix
from scorenorm.protocols.pooling import one_file_per_session
from scorenorm.protocols.segments import Segment
from scorenorm.systems.scorer import Call


def session_unit(enrolments: Sequence[Segment], tests: Sequence[Segment]) -> str:
    """What a session was in the benchmark's enrolments: a "file", "folder" or "enrolment"."""
    rows = [[piece.utterance for piece in segment.pieces] for segment in enrolments]
    if all(len({row.path for row in own}) == 1 for own in rows):  # so only the tests can tell
        rows += [[piece.utterance] for segment in tests for piece in segment.pieces]
    if one_file_per_session(row for own in rows for row in own):
        return "file"
    return "folder" if any(len({row.session for row in own}) > 1 for own in rows) else "enrolment"


def by_session(calls: Sequence[Call], unit: str) -> list[list[Matrix]]:
    """The calls' static features. Audio that is not in a file counts as files of one folder."""
    sessions: dict[str, list[Matrix]] = {}
    for number, call in enumerate(calls):
        assert call.statics is not None
        path = call.path or str(number)
        session = {"file": path, "folder": os.path.dirname(path), "enrolment": ""}[unit]
        sessions.setdefault(session, []).append(call.statics)
    return list(sessions.values())
