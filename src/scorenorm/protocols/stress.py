"""A protocol's speech in simulated conditions: its tests and enrolment, or its cohort and world."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scorenorm.audio.conditions import CLEAN, kept_seconds, without_shortening
from scorenorm.corpora.degrading import Degrader, joined_condition
from scorenorm.corpora.manifest import grouped
from scorenorm.protocols.segments import Segment
from scorenorm.protocols.speech import TOLERANCE, first_seconds
from scorenorm.protocols.trials import Side, Trials
from scorenorm.seeds import shuffled


class Simulator(NamedTuple):
    degrader: Degrader
    seconds: float | None  # the most of one segment, or of one speaker's tests, in a condition
    uncut: bool  # the utterances have texts, which a part would not fit

    def segment(self, segment: Segment, condition: str) -> Segment:
        limits = [None if self.uncut else self.seconds, kept_seconds(condition)]
        kept = first_seconds(segment.pieces, min(filter(None, limits), default=None))
        sound, pieces = without_shortening(condition), []
        for piece in kept:
            label = joined_condition(piece.utterance.condition, condition)
            row = self.degrader(piece.utterance, sound)._replace(condition=label)
            pieces.append(piece._replace(utterance=row))
        return Segment(segment.id, tuple(pieces))

    def sample(self, tests: Side) -> list[int]:
        """A seeded draw that keeps every speaker, and is the same in every condition."""
        if self.seconds is None:
            return list(range(len(tests)))
        kept, places = [], {name: place for place, name in enumerate(tests.ids)}
        order = map(places.__getitem__, shuffled(tests.ids, self.degrader.seed, "stress"))
        for own in grouped(order, tests.speakers.__getitem__).values():
            totals = np.cumsum([tests.seconds[place] for place in own])
            kept += own[: max(1, int(np.sum(totals <= self.seconds + TOLERANCE)))]
        return sorted(kept)

    def augmented(self, segments: Sequence[Segment], conditions: Sequence[str]) -> list[Segment]:
        """Each segment as it is and in each condition, under ids of their own.

        The conditions rotate, so that the first few are spread over speakers and conditions.
        """
        turns, members = [CLEAN, *conditions], []
        for turn in range(len(turns)):
            for place, segment in enumerate(segments):
                if (condition := turns[(turn + place) % len(turns)]) == CLEAN:
                    members.append(labelled(segment))
                elif _sounds(copy := self.segment(segment, condition)) != _sounds(segment):
                    members.append(copy._replace(id=f"{segment.id} ({condition})"))
        return members


def labelled(segment: Segment) -> Segment:
    """Speech without a condition is called clean, so that H-norm can tell it from the rest."""
    pieces = (
        p._replace(utterance=p.utterance._replace(condition=p.utterance.condition or CLEAN))
        for p in segment.pieces
    )
    return Segment(segment.id, tuple(pieces))


def with_tests(trials: Trials, kept: list[int]) -> Trials:
    """The trials of the tests at the rising places `kept`."""
    tests, ids = trials.tests, {trials.tests.ids[place] for place in kept}
    lists = "ids", "speakers", "genders", "conditions", "seconds"
    side = Side(
        **{name: [getattr(tests, name)[place] for place in kept] for name in lists},
        utterances={name: own for name, own in tests.utterances.items() if name in ids},
        columns={name: [cells[place] for place in kept] for name, cells in tests.columns.items()},
    )
    own = np.isin(trials.test, kept)
    test = np.searchsorted(kept, trials.test[own])
    return replace(
        trials, tests=side, model=trials.model[own], test=test, target=trials.target[own]
    )


def with_speech(trials: Trials, models: Sequence[Segment], tests: Sequence[Segment]) -> Trials:
    def described(side: Side, segments: Sequence[Segment]) -> Side:
        conditions, seconds = [s.condition for s in segments], [s.seconds for s in segments]
        return replace(side, conditions=conditions, seconds=seconds)

    sides = described(trials.models, models), described(trials.tests, tests)
    return replace(trials, models=sides[0], tests=sides[1])


def _sounds(segment: Segment) -> list[tuple[str, float, float]]:
    return [(row.sound, start, end) for row, start, end in segment.pieces]
