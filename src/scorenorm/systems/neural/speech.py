"""Which clips stand for a protocol's segments."""

from scorenorm.models.neural.clips import Clip
from scorenorm.protocols.segments import Piece, Segment

# A cut-off end shorter than this joins the clip before it. Alone, its poor vector would weigh as
# much in the speaker's mean as any other.
MIN_REMAINDER_SECONDS = 3


def clips_of(segment: Segment, role: str, rate: int) -> list[Clip]:
    """A test is one clip. A model, cohort member or world speaker has one per utterance."""
    groups: list[list[Piece]] = []
    for piece in segment.pieces:
        remainder = not _is_whole(piece) and piece.end - piece.start < MIN_REMAINDER_SECONDS
        if groups and (role == "test" or remainder):
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return [Clip.of("+".join(map(_name, pieces)), pieces, rate) for pieces in groups]


def _is_whole(piece: Piece) -> bool:
    return (piece.start, piece.end) == (piece.utterance.start, piece.utterance.end)


def _name(piece: Piece) -> str:
    row, start, end = piece
    return row.id if _is_whole(piece) else f"{row.id}@{start - row.start:.3f}-{end - row.start:.3f}"
