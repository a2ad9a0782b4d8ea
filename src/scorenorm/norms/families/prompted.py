"""The scores of a text-prompted system, with and without T-norm, by utterance, phone and state."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Self

from scorenorm.norms.method import Normaliser, sizes_of
from scorenorm.norms.needs import Need

if TYPE_CHECKING:
    from scorenorm.arrays import Vector
    from scorenorm.norms.phonetic import Level
    from scorenorm.scores import RawScores, StateScores


class ByUtterance(Normaliser):
    """It also serves a system without states, whose raw score is already the utterance's."""

    name = "none"
    level: Level = "utterance"

    def available(self, raw: RawScores) -> int:
        return super().available(raw) if raw.states is None else raw.states.members

    def sweep(self, raw: RawScores, fits: Sequence[Self]) -> Iterator[Vector]:
        from scorenorm.norms.phonetic import phonetic_scores, utterance_scores

        if raw.states is None:
            return iter(utterance_scores(raw, sizes_of(fits)))
        return iter(phonetic_scores(raw, self.level, sizes_of(fits)))

    def of_test(self, states: StateScores, members: int, size: int | None) -> Vector:
        """The scores of one test's trials."""
        from scorenorm.norms.phonetic import trial_scores

        return trial_scores(states, self.level, members, [size] if size else [])[0]


class ByAllFrames(ByUtterance):
    name, needs = "none_all_frames", frozenset({Need.STATES})
    level: Level = "all_frames"


class ByPhone(ByAllFrames):
    name, level = "none_phone", "phone"


class ByState(ByAllFrames):
    name, level = "none_state", "state"


class UtteranceTNorm(ByUtterance):
    """Learns nothing: its statistics and its floor come from the utterance alone."""

    name, needs = "tnorm", frozenset({Need.TEST_COHORT})
    sized, min_size, pool = True, 2, "cohort"


class PhoneTNorm(UtteranceTNorm):
    name, needs = "tnorm_phone", frozenset({Need.STATES, Need.TEST_COHORT})
    level: Level = "phone"


class StateTNorm(PhoneTNorm):
    name, level = "tnorm_state", "state"
