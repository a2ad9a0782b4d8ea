"""What every method declares, and the base classes of those that are fitted to a cohort."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, Self

from scorenorm.errors import ScorenormError
from scorenorm.norms.needs import Need
from scorenorm.store.fitted import Fitted

if TYPE_CHECKING:
    from scorenorm.arrays import Indices, Matrix, Vector
    from scorenorm.scores import RawScores
    from scorenorm.store.artifact import ArtifactWriter

# A side indexes pairs: MODEL stands for the cohort scores E, and TEST for X.
MODEL, TEST = 0, 1
BOTH_SIDES = frozenset({Need.MODEL_COHORT, Need.TEST_COHORT})


class Method:
    """What the planner knows of a method."""

    name: str
    needs: frozenset[Need] = frozenset()
    sized = False  # it has a cohort size, K
    min_size = 1  # the fewest members that it can work with
    pool: Literal["cohort", "watchlist"] | None = None  # where its members come from
    crossed = False  # its work grows as trials times K, not as vectors times members
    shared_pass = ""  # methods with the same name here can be swept together


@dataclass(frozen=True, eq=False)
class Normaliser(Method, Fitted):
    """A method that needs no labels. Once fitted, it scores a call the same alone or in any batch.

    A subclass defines `scores`, or `sweep` if its sizes can share work, and `learn` if it has
    fields of its own. The catalogue holds unfitted instances.
    """

    size: int | None = None
    members: int = 0  # of the set-aside cohort that it was fitted to, if it uses one

    def learn(self, raw: RawScores, sizes: Sequence[int]) -> list[Self]:
        """A fitted copy for each of the rising `sizes`, or a single one if it has no size."""
        return [replace(self, size=size) for size in sizes] or [self]

    def scores(self, raw: RawScores) -> Vector:
        raise NotImplementedError

    def sweep(self, raw: RawScores, fits: Sequence[Self]) -> Iterator[Vector]:
        """The scores of each of `fits`, which rise in size."""
        return (fit.scores(raw) for fit in fits)

    def available(self, raw: RawScores) -> int:
        """How many members it can draw on."""
        if self.pool == "watchlist":
            return 0 if raw.watchlist is None else raw.watchlist.shape[1] - self.sized
        return 0 if raw.cohort is None else raw.cohort.size

    def fit(self, raw: RawScores, size: int | None = None) -> Self:
        return self.fit_sizes(raw, [] if size is None else [size])[0]

    def fit_sizes(self, raw: RawScores, sizes: Sequence[int]) -> list[Self]:
        if self.sized != bool(sizes):
            raise ScorenormError(f"`{self.name}` takes {'a' if self.sized else 'no'} cohort size.")
        available = self.available(raw)
        least, most = (sizes[0], sizes[-1]) if sizes else (available, available)
        if most > available:
            raise ScorenormError(
                f"A cohort size of {most:,} was asked for, but the cohort has {available:,} "
                "members. Lower the size, or use a larger cohort."
            )
        if (sizes or self.min_size > 1) and least < self.min_size:
            raise ScorenormError(
                f"`{self.name}` needs at least {self.min_size} models to compare with, not {least}."
                f" Use {'a larger cohort size' if sizes else 'more speakers'}."
            )
        return replace(self, members=available if self.pool == "cohort" else 0).learn(raw, sizes)

    def apply(self, raw: RawScores) -> Vector:
        """The normalised score of each decision. `raw` must have the cohort of the fit."""
        if self.members and self.members != self.available(raw):
            raise ScorenormError(f"`{self.name}` was fitted to another cohort. Fit it again.")
        return next(self.sweep(raw, [self]))

    def keeping(self, members: Indices, *, stored: bool) -> Self:
        """The fit for these members of its cohort, whose scores are `stored` or else vectors'."""
        return replace(self, members=len(members))

    def save(self, out: ArtifactWriter, name: str) -> None:
        out.array(f"{name}/method", self.name)
        super().save(out, name)


@dataclass(frozen=True, eq=False)
class Standardising(Normaliser):
    """Divides by a deviation of cohort scores, which it first raises to a floor."""

    min_size, pool = 2, "cohort"

    model_floor: float = 0.0
    test_floor: float = 0.0

    @property
    def floors(self) -> tuple[float, float]:
        return self.model_floor, self.test_floor

    def impostor_scores(self, raw: RawScores) -> list[Matrix]:
        """Some rows of each side, from which the floors are learnt."""
        from scorenorm.norms.floors import impostor_scores

        assert raw.cohort is not None
        return impostor_scores(raw.cohort)

    def learn(self, raw: RawScores, sizes: Sequence[int]) -> list[Self]:
        from scorenorm.norms.floors import floors_of

        sides = (floors_of(rows, sizes, crossed=self.crossed) for rows in self.impostor_scores(raw))
        return [
            replace(fit, model_floor=model_floor, test_floor=test_floor)
            for fit, model_floor, test_floor in zip(super().learn(raw, sizes), *sides, strict=True)
        ]


def sizes_of(fits: Sequence[Normaliser]) -> list[int]:
    return sorted({fit.size for fit in fits if fit.size})
