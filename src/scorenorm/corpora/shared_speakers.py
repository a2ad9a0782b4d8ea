"""Speakers that two corpora have in common."""

from collections.abc import Sequence

from scorenorm.corpora.manifest import Utterance


def shared_speakers(
    world: Sequence[Utterance], evaluation: Sequence[Utterance], *, by_name: bool
) -> list[str]:
    """The world's speakers who have a stretch of the evaluation's audio, or one of its names."""
    names = {row.speaker for row in evaluation} if by_name else set()
    heard: dict[str, list[Utterance]] = {}
    for row in evaluation:
        heard.setdefault(row.digest, []).append(row)
    return sorted(
        {
            row.speaker
            for row in world
            if row.speaker in names
            or any(
                same_channel(row, other) and other.start < row.end and row.start < other.end
                for other in heard.get(row.digest, ())
            )
        }
    )


def same_channel(first: Utterance, second: Utterance) -> bool:
    """Channel 0 is a mix, which holds every other."""
    return first.channel == second.channel or not (first.channel and second.channel)
