"""The methods that standardise by the whole cohort."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Self

from scorenorm.errors import ScorenormError, warn
from scorenorm.norms.method import BOTH_SIDES, MODEL, TEST, Standardising
from scorenorm.norms.needs import Need

if TYPE_CHECKING:
    from scorenorm.arrays import Indices, Matrix, Vector
    from scorenorm.scores import RawScores


class SNorm(Standardising):
    """The mean of z(s; S) over its sides."""

    name, needs, shared_pass = "snorm", BOTH_SIDES, "whole"
    sides: tuple[int, ...] = MODEL, TEST

    def sweep(self, raw: RawScores, fits: Sequence[Self]) -> Iterator[Vector]:
        from scorenorm.norms.sides import whole_moments

        moments = cache(partial(whole_moments, raw))
        return (fit.standardised(raw, moments) for fit in fits)

    def standardised(self, raw: RawScores, moments: Callable[[int], Matrix]) -> Vector:
        from scorenorm.norms.moments import standardise

        z = [standardise(raw.relative_scores, moments(s), self.floors[s]) for s in self.sides]
        return sum(z[1:], z[0]) / len(z)


class ZNorm(SNorm):
    name, needs, sides = "znorm", frozenset({Need.MODEL_COHORT}), (MODEL,)


class TNorm(SNorm):
    name, needs, sides = "tnorm", frozenset({Need.TEST_COHORT}), (TEST,)


@dataclass(frozen=True, eq=False)
class ZtNorm(SNorm):
    """Standardises by its side, then by the other, whose members are standardised likewise."""

    name, needs, sides, second = "ztnorm", BOTH_SIDES | {Need.COHORT_COHORT}, (MODEL,), TEST

    member_moments: Matrix | None = None  # each member's mean and deviation

    def learn(self, raw: RawScores, sizes: Sequence[int]) -> list[Self]:
        from scorenorm.norms.sides import member_moments

        fit = replace(self, member_moments=member_moments(raw, self.sides[0]))
        return super(ZtNorm, fit).learn(raw, sizes)

    def keeping(self, members: Indices, *, stored: bool) -> Self:
        assert self.member_moments is not None
        return replace(self, members=len(members), member_moments=self.member_moments[:, members])

    def impostor_scores(self, raw: RawScores) -> list[Matrix]:
        assert self.member_moments is not None
        rows, (mean, deviation) = super().impostor_scores(raw), self.member_moments
        rows[self.second] = (rows[self.second] - mean) / deviation
        return rows

    def standardised(self, raw: RawScores, moments: Callable[[int], Matrix]) -> Vector:
        from scorenorm.norms.moments import standardise
        from scorenorm.norms.sides import whole_moments

        second = whole_moments(raw, self.second, self.member_moments)
        return standardise(super().standardised(raw, moments), second, self.floors[self.second])


class TzNorm(ZtNorm):
    name, sides, second = "tznorm", (TEST,), MODEL


class HNorm(Standardising):
    """Z-norm over the members whose condition is the test's."""

    name, needs = "hnorm", frozenset({Need.MODEL_COHORT, Need.CONDITIONS})

    def scores(self, raw: RawScores) -> Vector:
        import numpy as np

        from scorenorm.norms.moments import moments_of, standardise
        from scorenorm.norms.sides import side_rows

        known = raw.conditions
        if known is None or (known.of_members < 0).all() or (known.of_tests < 0).all():
            raise ScorenormError(
                "`hnorm` needs the conditions of the tests and of the cohort, and they are not "
                "known. Add a `condition` column to the tables that describe them, or drop `hnorm`."
            )
        members, tests = known.of_members, known.of_tests[raw.decisions.test]
        # One count more than there are conditions, so that an unknown one, -1, finds no peer.
        peers = np.bincount(members[members >= 0], minlength=len(known.names) + 1)
        if (alone := peers[tests] < 2).any():
            warn(
                f"`hnorm` used the whole cohort, as `znorm` does, for {alone.sum():,} of "
                f"{alone.size:,} scores: fewer than two cohort members share their test's "
                "condition. Give the cohort's corpus the tests' conditions, by labels or by "
                "`degrade`."
            )
        conditions, condition_at = np.unique(np.where(alone, -1, tests), return_inverse=True)
        groups = [(members == condition) | (condition < 0) for condition in conditions]
        models = side_rows(raw, MODEL)
        moments = models.reduce(lambda e: np.stack([moments_of(e[:, g]) for g in groups], axis=1))
        return standardise(
            raw.relative_scores, moments[:, condition_at, models.at], self.model_floor
        )
