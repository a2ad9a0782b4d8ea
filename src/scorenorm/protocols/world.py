"""The world model's speech, and the speakers set aside from it as a cohort."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from scorenorm.errors import ScorenormError, a_few
from scorenorm.protocols.segments import Piece, Segment
from scorenorm.protocols.speech import (
    balanced_order,
    by_speaker,
    first_seconds,
    seconds_of,
    sessions_of,
)

# Each cohort speaker needs a model, so those with less speech than this are drawn last.
COHORT_SECONDS = 10


class BackgroundSpeakers(NamedTuple):
    """The speech of speakers outside the evaluation, in the order in which they were drawn."""

    world: dict[str, list[Piece]]
    cohort: dict[str, list[Piece]]


def set_aside(
    by_role: Mapping[str, Sequence[Piece]], evaluated: Collection[str], count: int, seed: int
) -> BackgroundSpeakers:
    """Divide the speakers who are not `evaluated`. The roles `world` and `cohort` are kept."""
    given_world, given_cohort = (by_speaker(by_role.get(role, ())) for role in ("world", "cohort"))
    both = given_world.keys() & given_cohort.keys()
    if clash := sorted(both | ((given_world.keys() | given_cohort.keys()) & set(evaluated))):
        raise ScorenormError(
            f"{a_few(clash)} would be in two of the world, the cohort and the evaluation. Give "
            "each speaker one of these roles."
        )
    free = given_world or by_speaker(piece for pieces in by_role.values() for piece in pieces)
    free = {s: own for s, own in free.items() if s not in evaluated and s not in given_cohort}
    candidates = given_cohort or free
    long_enough = {s: own for s, own in candidates.items() if seconds_of(own) >= COHORT_SECONDS}
    short = {s: own for s, own in candidates.items() if s not in long_enough}
    order = balanced_order(long_enough, seed, "cohort") + balanced_order(short, seed, "cohort")
    cohort = {speaker: candidates[speaker] for speaker in order[:count]}
    world = {s: free[s] for s in balanced_order(free, seed, "world") if s not in cohort}
    if not free:
        raise ScorenormError(
            "no speaker is left for the world once the evaluation's are taken out (speakers are "
            "told apart by their ids). Name another corpus, or evaluate fewer speakers."
        )
    if len(cohort) < count or not world:
        raise ScorenormError(
            f"{count} cohort speakers asked for, but only {len(candidates)} are outside the "
            "evaluation, and the world model needs some too. Lower `cohort_speakers`."
        )
    return BackgroundSpeakers(world, cohort)


def world_segments(
    speech: Mapping[str, list[Piece]],
    *,
    speakers: int | None,
    hours: float | None,
    uncut: bool = False,
) -> list[Segment]:
    """One segment per speaker. A cap on hours is shared as equally as their speech allows.

    `uncut` completes each speaker's last utterance, whose transcript would no longer fit it.
    """
    chosen = sorted(list(speech)[:speakers], key=lambda name: (seconds_of(speech[name]), name))
    left = float("inf") if hours is None else hours * 3600
    segments = []
    for done, speaker in enumerate(chosen):
        pieces = first_seconds(speech[speaker], max(left / (len(chosen) - done), 1))
        if uncut:
            pieces = speech[speaker][: len(pieces)]
        left -= seconds_of(pieces)
        segments.append(Segment(speaker, tuple(pieces)))
    return sorted(segments)


def cohort_segments(speech: Mapping[str, list[Piece]], *, seconds: float | None) -> list[Segment]:
    """One segment per speaker, from their longest session first."""
    return [
        Segment(speaker, tuple(first_seconds([p for s in sessions_of(own) for p in s], seconds)))
        for speaker, own in sorted(speech.items())
    ]
