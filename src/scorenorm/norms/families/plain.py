"""The methods that need no cohort."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scorenorm.norms.method import Normaliser
from scorenorm.norms.needs import Need

if TYPE_CHECKING:
    from scorenorm.arrays import Vector
    from scorenorm.scores import RawScores


class Unnormalised(Normaliser):
    name = "none"

    def scores(self, raw: RawScores) -> Vector:
        return raw.decisions.score


class WorldNorm(Normaliser):
    name, needs = "wmn", frozenset({Need.WORLD})

    def scores(self, raw: RawScores) -> Vector:
        return raw.relative_scores
