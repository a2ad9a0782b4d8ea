"""The methods that choose the members whose scores against the whole cohort are most alike."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from scorenorm.norms.method import BOTH_SIDES, TEST, Normaliser, Standardising, sizes_of
from scorenorm.norms.needs import Need

if TYPE_CHECKING:
    from scorenorm.arrays import Indices, Matrix, Vector
    from scorenorm.scores import RawScores


@dataclass(frozen=True, eq=False)
class Near(Normaliser):
    sized, pool, crossed = True, "cohort", True

    near_centre: Vector | None = None
    near_weights: Matrix | None = None

    def learn(self, raw: RawScores, sizes: Sequence[int]) -> list[Self]:
        from scorenorm.norms.nearness import fit_nearness

        assert raw.cohort is not None
        centre, weights = fit_nearness(raw.cohort)
        fits = super().learn(raw, sizes)
        return [replace(fit, near_centre=centre, near_weights=weights) for fit in fits]

    def keeping(self, members: Indices, *, stored: bool) -> Self:
        import numpy as np

        assert self.near_centre is not None and self.near_weights is not None
        centre, weights = self.near_centre, self.near_weights[members]
        if stored:  # then a profile has a column for each member too
            centre, offsets = centre[members], weights[:, members]
            weights = np.column_stack([offsets, -np.vecdot(offsets, offsets) / 2])
        return replace(self, members=len(members), near_centre=centre, near_weights=weights)

    def nearness(self, profiles: Matrix) -> Matrix:
        from scorenorm.norms.nearness import nearness

        assert self.near_centre is not None and self.near_weights is not None
        return nearness(profiles, self.near_centre, self.near_weights)


@dataclass(frozen=True, eq=False)
class AtNorm(Near, Standardising):
    """z(s; X[near(model)]). Sturim and Reynolds (2005), but Euclidean, not city-block."""

    name, needs = "atnorm", BOTH_SIDES | {Need.COHORT_COHORT}

    def sweep(self, raw: RawScores, fits: Sequence[Self]) -> Iterator[Vector]:
        from scorenorm.norms.blocks import moments_by_size
        from scorenorm.norms.moments import standardise
        from scorenorm.norms.nearness import near_models
        from scorenorm.norms.sides import side_rows

        near = near_models(raw, fits[0].nearness)
        by_size = moments_by_size(side_rows(raw, TEST), by=near, sizes=sizes_of(fits))
        for fit, moments in zip(fits, by_size, strict=True):
            yield standardise(raw.relative_scores, moments, fit.test_floor)


class AdNorm(Near):
    """Centres each vector on the members near it, and scores again. Cumani and Sarni (2023)."""

    name, needs = "adnorm", BOTH_SIDES | {Need.VECTORS}

    def sweep(self, raw: RawScores, fits: Sequence[Self]) -> Iterator[Vector]:
        from scorenorm.norms.recentring import recentred_scores

        return recentred_scores(raw, fits[0].nearness, sizes_of(fits))
