"""Overlapping audio: between two speakers of a corpus, and between two corpora."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

from scorenorm.corpora.manifest import Manifest, Utterance, grouped
from scorenorm.formats.names import spelt_alike
from scorenorm.store.notes import Note

# Times rounded to hundredths make neighbours overlap by up to this much.
ROUNDING_SECONDS = 0.0201
SHORTEST_REMAINDER_SECONDS = 0.1

Span = tuple[float, float]


def without_overlap(rows: Sequence[Utterance], *, trim: bool) -> Manifest:
    """Drop each row that overlaps another speaker on its channel, or `trim` off the overlap.

    A row with no speaker marks a span as unusable. Parts keep their row's id, and
    lose its text, which no longer fits them.
    """
    manifest = Manifest([])
    for track in grouped(rows, lambda row: (row.path, row.channel)).values():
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
    """The sorted, disjoint spans in which several speakers are active."""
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


def shared_speakers(
    world: Sequence[Utterance], evaluation: Sequence[Utterance], *, by_name: bool
) -> list[str]:
    """The world's speakers who share audio with the evaluation, or with `by_name` a name.

    A name that is spelt almost alike counts too.
    """
    names = (row.speaker for row in evaluation if by_name)
    shared = set(spelt_alike((row.speaker for row in world), names))
    in_file = grouped(evaluation, lambda row: row.digest)
    for row in world:
        for other in () if row.speaker in shared else in_file.get(row.digest, ()):
            if same_channel(row, other) and other.start < row.end and row.start < other.end:
                shared.add(row.speaker)
    return sorted(shared)


def same_channel(first: Utterance, second: Utterance) -> bool:
    """Channel 0 is a mix, so it contains every other channel."""
    return first.channel == second.channel or not (first.channel and second.channel)
