"""Which frames GMMs learn from."""

from collections.abc import Sequence

import numpy as np

from scorenorm.arrays import Matrix
from scorenorm.features.store import FeatureStore
from scorenorm.progress import progress
from scorenorm.protocols.segments import Segment

FEWEST_FRAMES = 5


def is_speechless(frames: Matrix) -> bool:
    """Too short to say anything about a speaker, or digital silence."""
    return len(frames) < FEWEST_FRAMES or bool((frames == frames[0]).all())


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
