"""Which frames GMMs learn from."""

import os
from collections.abc import Sequence

import numpy as np

from scorenorm.arrays import Matrix
from scorenorm.features.front_end import FrontEnd, share_heard
from scorenorm.features.store import FeatureStore
from scorenorm.progress import progress
from scorenorm.protocols.pooling import one_file_per_session
from scorenorm.protocols.segments import Segment

FEWEST_FRAMES = 5


def hear(front_end: FrontEnd, sessions: Sequence[Sequence[Matrix]]) -> tuple[Matrix, float]:
    """The frames to use, and the share of the audio that is speech; 0 if too little to score."""
    frames = front_end.speech(sessions)
    if len(frames) < FEWEST_FRAMES or (frames == frames[0]).all():
        return frames, 0.0
    return frames, share_heard([piece for pieces in sessions for piece in pieces])


def even_sample(store: FeatureStore, segments: Sequence[Segment], limit: int) -> Matrix:
    """At most `limit` frames, evenly spaced. Only those and one segment are ever in memory."""
    seconds = sum(segment.seconds for segment in segments)
    share = min(1.0, limit * store.front_end.hop_seconds / seconds)
    kept, seen = [], 0
    for segment in progress(segments, "world speech of speakers"):
        frames = store.speech(segment)
        due = np.ceil(share * np.arange(seen, seen + len(frames) + 1))
        kept.append(frames[np.diff(due) > 0])
        seen += len(frames)
    return np.concatenate(kept)[:limit]


def by_condition(segments: Sequence[Segment]) -> dict[str, list[Segment]]:
    """Each labelled condition's part of every segment."""
    parts: dict[str, list[Segment]] = {}
    for segment in segments:
        for name in {piece.utterance.condition for piece in segment.pieces} - {""}:
            pieces = tuple(p for p in segment.pieces if p.utterance.condition == name)
            parts.setdefault(name, []).append(Segment(segment.id, pieces))
    return dict(sorted(parts.items()))


def session_unit(enrolments: Sequence[Segment], tests: Sequence[Segment]) -> str:
    """What a session was in the benchmark's enrolments: a "file", "folder" or "enrolment"."""
    rows = [[piece.utterance for piece in segment.pieces] for segment in enrolments]
    if all(len({row.path for row in own}) == 1 for own in rows):  # so only the tests can tell
        rows += [[piece.utterance] for segment in tests for piece in segment.pieces]
    if one_file_per_session(row for own in rows for row in own):
        return "file"
    return "folder" if any(len({row.session for row in own}) > 1 for own in rows) else "enrolment"


def session_of(path: str, unit: str) -> str:
    """Equal for the files of a new enrolment that share a session."""
    return {"file": path, "folder": os.path.dirname(path), "enrolment": ""}[unit]
