"""The methods that take a side's K highest cohort scores, and so can share one ranking."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Self

from scorenorm.norms.method import BOTH_SIDES, MODEL, TEST, Normaliser, Standardising
from scorenorm.norms.needs import Need

if TYPE_CHECKING:
    from scorenorm.arrays import Matrix, Vector
    from scorenorm.scores import RawScores


class Adaptive(Normaliser):
    """The mean of `term` over its sides. If `crossed`, the other side picks a side's members."""

    sized, pool, shared_pass = True, "cohort", "adaptive"
    sides: tuple[int, ...]

    @property
    def floors(self) -> tuple[float, float]:
        return 0, 0

    @staticmethod
    def term(scores: Matrix, moments: Matrix, floor: float | Vector) -> Matrix:
        raise NotImplementedError

    def sweep(self, raw: RawScores, fits: Sequence[Self]) -> Iterator[Vector]:
        from scorenorm.norms.adaptive_pass import adaptive_scores

        return adaptive_scores(raw, fits)


class AsNorm1(Standardising, Adaptive):
    name, needs, sides = "asnorm1", BOTH_SIDES, (MODEL, TEST)

    @staticmethod
    def term(scores: Matrix, moments: Matrix, floor: float | Vector) -> Matrix:
        from scorenorm.norms.moments import standardise

        return standardise(scores, moments, floor)


class AsNorm2(AsNorm1):
    name, crossed = "asnorm2", True


class UnconstrainedCohortNorm(Adaptive):
    name, needs, sides = "ucn", frozenset({Need.TEST_COHORT}), (TEST,)

    @staticmethod
    def term(scores: Matrix, moments: Matrix, floor: float | Vector) -> Matrix:
        return scores - moments[0]


class CohortNorm(UnconstrainedCohortNorm):
    name, needs, crossed = "cn", BOTH_SIDES, True
