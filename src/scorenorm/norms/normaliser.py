"""A normalisation fitted to a cohort, which gives a call the same score alone or in any batch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.norms import sweeps
from scorenorm.norms.blocks import Side
from scorenorm.norms.catalogue import METHODS, Method
from scorenorm.norms.formulas import require_other_speakers
from scorenorm.norms.moments import (
    floor_of,
    floored,
    leading_moments,
    moments_among,
    top_moments,
)
from scorenorm.norms.near import fit_nearness, nearness
from scorenorm.norms.needs import Need
from scorenorm.norms.sides import cohort_of
from scorenorm.norms.sizes import require_pairable
from scorenorm.scores import Cohort, RawScores
from scorenorm.store.fitted import Fitted

FLOOR_ROWS = 64  # a floor is a hundredth of their median deviation, so it need not be precise


@dataclass(frozen=True, eq=False)
class Normaliser(Fitted):
    """One built-in method at one cohort size."""

    task: str
    method: str
    size: int | None = None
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
    """One for each of the rising `sizes`, or a single one for a method without a size.

    The floors come from the cohort's scores against itself, so no trial can change them.
    """
    method = METHODS[task][name]
    member_moments = centre = weights = None
    if name in ("atnorm", "adnorm"):
        centre, weights = fit_nearness(cohort_of(raw))
    floors = np.zeros((2, max(len(sizes), 1)))
    if method.takes_deviation:
        sides = _impostor_scores(raw, method)
        if name in ("ztnorm", "tznorm"):
            second = int(name == "ztnorm")  # the side whose members are standardised first
            member_moments = _member_moments(cohort_of(raw), as_models=name == "ztnorm")
            sides[second] = (sides[second] - member_moments[0]) / member_moments[1]
        # AS-norm 1 takes a row's own highest scores, which spread less than any K of them.
        moments = top_moments if name == "asnorm1" else leading_moments
        for side, scores in zip(floors, sides, strict=True):
            if scores.size:
                side[:] = list(map(floor_of, moments(scores, sizes or [scores.shape[1]])[1]))
    return [
        Normaliser(
            task, name, size or None, model_floor, test_floor, member_moments, centre, weights
        )
        for size, model_floor, test_floor in zip(sizes or [0], *floors.tolist(), strict=True)
    ]


def _impostor_scores(raw: RawScores, method: Method) -> list[Matrix]:
    """Some rows like E's and some like X's, in which members stand in for models and tests.

    Imported scores may lack those of the cohort against itself. Then the rows are the trials'.
    """
    if Need.WATCHLIST in method.needs:
        assert raw.watchlist is not None
        if raw.closeness is None:
            return [np.empty(0), raw.watchlist[_some(len(raw.watchlist))]]
        return [np.empty(0), _of_others(raw.closeness.__getitem__, np.arange(len(raw.closeness)))]
    cohort = cohort_of(raw)
    if not cohort.has_member_scores:
        models, tests = _some(cohort.model_count), _some(cohort.test_count)
        return [cohort.of_models(models), cohort.of_tests(tests)]
    sides = cohort.of_member_models, cohort.of_member_tests
    return [_of_others(side, cohort.speakers) for side in sides]


def _some(count: int) -> Indices:
    return np.linspace(0, count - 1, min(count, FLOOR_ROWS)).astype(np.intp)


def _of_others(scores: Callable[[Indices], Matrix], speakers: Indices) -> Matrix:
    """Some members' rows, with each score on their own speaker replaced by the others' mean."""
    rows = _some(len(speakers))
    block = scores(rows)
    for row, speaker in zip(block, speakers[rows], strict=True):
        own = speakers == speaker
        row[own] = 0 if own.all() else row[~own].mean()
    return block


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
