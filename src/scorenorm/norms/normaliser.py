"""A normalisation fitted to a cohort, which gives a call the same score alone or in any batch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.errors import ScorenormError
from scorenorm.norms import sweeps
from scorenorm.norms.blocks import Side
from scorenorm.norms.catalogue import METHODS, Method
from scorenorm.norms.floors import floors_of, impostor_scores
from scorenorm.norms.formulas import require_other_speakers
from scorenorm.norms.moments import (
    floor_of,
    floored,
    moments_among,
)
from scorenorm.norms.near import fit_nearness, nearness
from scorenorm.norms.needs import Need
from scorenorm.norms.sides import cohort_of
from scorenorm.norms.sizes import require_pairable, require_size
from scorenorm.scores import Cohort, RawScores
from scorenorm.store.fitted import Fitted


@dataclass(frozen=True, eq=False)
class Normaliser(Fitted):
    """One built-in method at one cohort size."""

    task: str
    method: str
    size: int | None = None
    members: int = 0  # of the set-aside cohort that it was fitted to, if it uses one
    model_floor: float = 0.0  # the least deviation of E
    test_floor: float = 0.0  # the least deviation of X
    member_moments: Matrix | None = None  # ZT- and TZ-norm: each member's mean and deviation
    near_centre: Vector | None = None  # AT- and AD-norm: see `near`
    near_weights: Matrix | None = None

    @classmethod
    def fit(cls, raw: RawScores, task: str, method: str, size: int | None = None) -> "Normaliser":
        return fit_normalisers(raw, task, method, [size] if size else [])[0]

    def apply(self, raw: RawScores) -> Vector:
        """The normalised score of each decision. `raw` must have the cohort of the fit."""
        if self.members and self.members != cohort_of(raw).size:
            raise ScorenormError(f"`{self.method}` was fitted to another cohort. Fit it again.")
        return next(sweep(raw, [self]))

    def nearness(self, profiles: Matrix) -> Matrix:
        assert self.near_centre is not None and self.near_weights is not None
        return nearness(profiles, self.near_centre, self.near_weights)


def sweep(raw: RawScores, normalisers: Sequence[Normaliser]) -> Iterator[Vector]:
    """What each normaliser gives. They rise in size, and their methods share one `function`."""
    method = METHODS[normalisers[0].task][normalisers[0].method]
    function = getattr(sweeps, str(method.function))
    return function(raw, normalisers) if method.sized else iter([function(raw, normalisers[0])])


def fit_normalisers(raw: RawScores, task: str, name: str, sizes: Sequence[int]) -> list[Normaliser]:
    """One for each of the rising `sizes`, or a single one for a method without a size."""
    method = METHODS[task][name]
    if method.function is None or method.sized != bool(sizes):
        raise ScorenormError(f"`{name}` cannot be fitted in the {task} task with sizes {sizes}.")
    for size in sizes:
        require_size(size, least=method.min_size, available=available_members(raw, method))
    fitted = Normaliser(task, name, members=cohort_of(raw).size if method.uses_cohort else 0)
    if name in ("atnorm", "adnorm"):
        centre, weights = fit_nearness(cohort_of(raw))
        fitted = replace(fitted, near_centre=centre, near_weights=weights)
    floors = np.zeros((2, max(len(sizes), 1)))
    # Open-set T-norm needs no floor: a score is among its own cohort, which bounds it.
    if method.takes_deviation and method.uses_cohort:
        sides = impostor_scores(cohort_of(raw))
        if name in ("ztnorm", "tznorm"):
            second = int(name == "ztnorm")  # the side whose members are standardised first
            moments = _member_moments(cohort_of(raw), as_models=name == "ztnorm")
            sides[second] = (sides[second] - moments[0]) / moments[1]
            fitted = replace(fitted, member_moments=moments)
        floors = np.array([floors_of(side, sizes, crossed=method.crossed) for side in sides])
    return [
        replace(fitted, size=size or None, model_floor=model_floor, test_floor=test_floor)
        for size, model_floor, test_floor in zip(sizes or [0], *floors.tolist(), strict=True)
    ]


def available_members(raw: RawScores, method: Method) -> int:
    """How many models a method can draw its cohort from."""
    if method.pool == "watchlist" or Need.WATCHLIST in method.needs:
        return 0 if raw.watchlist is None else raw.watchlist.shape[1] - method.sized
    return 0 if raw.cohort is None else raw.cohort.size


def _member_moments(cohort: Cohort, *, as_models: bool) -> Matrix:
    """Each member's mean and floored deviation over the other cohort speakers: (2, members)."""
    speakers = cohort.speakers
    require_pairable(cohort.size)
    require_other_speakers(speakers)
    scores = cohort.of_member_models if as_models else cohort.of_member_tests
    moments = np.empty((2, cohort.size))
    for place, piece in Side.of(scores, cohort.size, np.arange(cohort.size)).pieces():
        moments[:, place] = moments_among(piece, speakers[place, None] != speakers)
    moments[1] = floored(moments[1], floor_of(moments[1]))
    return moments
