"""What GMMs give for some speech, and how that becomes raw scores."""

from typing import NamedTuple, Self

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.scores import Conditions, Decisions, RawScores, StoredCohort


class CohortScores(NamedTuple):
    """All that is known of the cohort before any test. Scores are minus the world's."""

    of_models: Matrix  # E: (models, members)
    of_members: Matrix | None  # (members' models, members' speech)
    speakers: Indices
    conditions: Indices
    condition_names: list[str]


class SegmentScores(NamedTuple):
    """One row per segment. What was not scored is zero, or has no columns."""

    watchlist: Matrix  # (segments, models)
    world: Vector
    cohort: Matrix  # X: (segments, members), minus the world's score
    conditions: Indices  # -1 where unknown

    @property
    def of_models(self) -> Matrix:
        """E, where the segments are the cohort's speech."""
        return (self.watchlist - self.world[:, None]).T

    @classmethod
    def empty(cls, models: int, members: int) -> Self:
        return cls(np.empty((0, models)), np.empty(0), np.empty((0, members)), np.empty(0, int))

    def rows(self, chosen: Indices | Mask) -> Self:
        return type(self)(*(values[chosen] for values in self))  # type: ignore[arg-type]

    def raw(
        self, decisions: Decisions, closeness: Matrix | None, cohort: CohortScores | None
    ) -> RawScores:
        """The raw scores, where the segments are the tests."""
        watchlist = self.watchlist if self.watchlist.shape[1] else None
        if cohort is None:
            return RawScores(decisions, watchlist, closeness, self.world)
        scores = StoredCohort(cohort.of_models, self.cohort, cohort.of_members, cohort.speakers)
        conditions = Conditions(cohort.condition_names, cohort.conditions, self.conditions)
        return RawScores(decisions, watchlist, closeness, self.world, scores, conditions)


def closeness_of(enrolments: Matrix) -> Matrix:
    """The symmetric cross-likelihood ratio, from every model's score on each one's speech."""
    ratios = enrolments - np.diag(enrolments)[:, None]
    return ratios + ratios.T
