"""The open-set methods that take the enrolled models for their cohort. Sivakumaran et al."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Self

from scorenorm.norms.method import Normaliser, sizes_of
from scorenorm.norms.needs import Need

if TYPE_CHECKING:
    from scorenorm.arrays import Vector
    from scorenorm.scores import RawScores


class WatchlistTNorm(Normaliser):
    """Needs no floor: a score is among its own cohort, which bounds it."""

    name, needs, pool, min_size = "tnorm", frozenset({Need.WATCHLIST}), "watchlist", 2

    def scores(self, raw: RawScores) -> Vector:
        from scorenorm.norms.blocks import CohortRows
        from scorenorm.norms.moments import moments_of, standardise

        assert raw.watchlist is not None
        tests = CohortRows.of(raw.watchlist.__getitem__, self.available(raw), raw.decisions.test)
        return standardise(raw.decisions.score, tests.reduce(moments_of).take(tests.at, axis=1), 0)


class WatchlistUcn(Normaliser):
    name, needs, pool, sized = "ucn", frozenset({Need.WATCHLIST}), "watchlist", True

    def sweep(self, raw: RawScores, fits: Sequence[Self]) -> Iterator[Vector]:
        from scorenorm.norms.blocks import batches
        from scorenorm.norms.sides import rivals

        tests = rivals(raw)
        for span in batches(len(fits), len(tests.rows)):
            for mean in tests.top_moments(sizes_of(fits[span]))[0]:
                yield raw.decisions.score - mean[tests.at]


class WatchlistCn(Normaliser):
    name, needs, pool, sized = "cn", frozenset({Need.WATCHLIST, Need.CLOSENESS}), "watchlist", True

    def sweep(self, raw: RawScores, fits: Sequence[Self]) -> Iterator[Vector]:
        from scorenorm.norms.blocks import moments_by_size
        from scorenorm.norms.sides import neighbours, rivals

        for mean, _ in moments_by_size(rivals(raw), by=neighbours(raw), sizes=sizes_of(fits)):
            yield raw.decisions.score - mean
