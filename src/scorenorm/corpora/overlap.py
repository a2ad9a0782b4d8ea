"""Speech that overlaps another speaker's belongs to neither."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence

from scorenorm.corpora.manifest import Manifest, Utterance
from scorenorm.store.notes import Note

# Times rounded to hundredths make neighbours overlap by up to this much.
ROUNDING_SECONDS = 0.0201
SHORTEST_REMAINDER_SECONDS = 0.1

Span = tuple[float, float]


def without_overlap(rows: Sequence[Utterance], *, trim: bool) -> Manifest:
    """Drop each row that shares its channel with another voice, or `trim` it to its clean parts.

    A row with no speaker marks a stretch that nobody can use. Parts keep their row's id, and
    lose its text, which no longer fits them.
    """
    tracks = defaultdict(list)
    for row in rows:
        tracks[row.path, row.channel].append(row)
    manifest = Manifest([])
    for track in tracks.values():
        shared = _shared_spans(track) if len(track) > 1 else []
        for row in track:
            if not row.speaker:
                continue
            clean = _subtract((row.start, row.end), shared)
            if clean == [(row.start, row.end)]:
                manifest.utterances.append(row)
                continue
            parts = [
                row._replace(start=start, end=end, text="")
                for start, end in clean
                if trim and end - start >= SHORTEST_REMAINDER_SECONDS
            ]
            manifest.utterances += parts
            reason = "overlaps another speaker" + ("; its clean part is kept" if parts else "")
            manifest.left_out.append(Note("utterance", row.id, reason))
    return manifest


def _shared_spans(track: Sequence[Utterance]) -> list[Span]:
    """The sorted, disjoint stretches in which several speakers are active."""
    events = [(row.start, 1, row.speaker) for row in track if row.start < row.end]
    events += [(row.end, -1, row.speaker) for row in track if row.start < row.end]
    active: Counter[str] = Counter()
    spans, since = [], None
    for time, step, speaker in sorted(events):
        active[speaker] += step
        if not active[speaker]:
            del active[speaker]
        if since is None and len(active) > 1:
            since = time
        elif since is not None and len(active) <= 1:
            if time - since > ROUNDING_SECONDS:
                spans.append((since, time))
            since = None
    return spans


def _subtract(whole: Span, spans: Sequence[Span]) -> list[Span]:
    start, end = whole
    parts = []
    index = bisect_right(spans, start, key=lambda span: span[1])
    while index < len(spans) and spans[index][0] < end:
        if start < spans[index][0]:
            parts.append((start, spans[index][0]))
        start = spans[index][1]
        index += 1
    # An untouched row comes back even if it runs backwards, for validation to name.
    return [*parts, (start, end)] if start < end or start == whole[0] else parts
