"""The scores of a text-prompted system, with and without T-norm, by utterance, phone and state."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Self

from scorenorm.norms.method import Normaliser, sizes_of
from scorenorm.norms.needs import Need

if TYPE_CHECKING:
    from scorenorm.arrays import Vector
    from scorenorm.norms.phonetic import Level
    from scorenorm.scores import RawScores


class ByUtterance(Normaliser):
    name, needs = "none", frozenset({Need.STATES})
    level: Level = "utterance"

    def available(self, raw: RawScores) -> int:
        return 0 if raw.states is None else raw.states.members

    def sweep(self, raw: RawScores, fits: Sequence[Self]) -> Iterator[Vector]:
        from scorenorm.norms.phonetic import phonetic_scores

        return iter(phonetic_scores(raw, self.level, sizes_of(fits)))


class ByAllFrames(ByUtterance):
    name, level = "none_all_frames", "all_frames"


class ByPhone(ByUtterance):
    name, level = "none_phone", "phone"


class ByState(ByUtterance):
    name, level = "none_state", "state"


class UtteranceTNorm(ByUtterance):
    """Learns nothing: its statistics and its floor come from the utterance alone."""

    name, needs = "tnorm", frozenset({Need.STATES, Need.TEST_COHORT})
    sized, min_size, pool = True, 2, "cohort"


class PhoneTNorm(UtteranceTNorm):
    name, level = "tnorm_phone", "phone"


class StateTNorm(UtteranceTNorm):
    name, level = "tnorm_state", "state"
