"""With `cohort_match`, each trial is normalised by the members that share its test's value."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Mask, Vector
from scorenorm.backends.embedded import Embedded
from scorenorm.errors import warn
from scorenorm.norms.apply import fit_method, sweep
from scorenorm.norms.families.plugin import is_plugin
from scorenorm.norms.method import Normaliser
from scorenorm.norms.plugin_input import Described
from scorenorm.norms.sizes import Sizes, UnreachableSizeError, sizes_for
from scorenorm.scores import Decisions, RawScores

_SMALLEST = "With `cohort_match`, a cohort size cannot pass the smallest group of members."


class _Part(NamedTuple):
    trials: Mask
    raw: RawScores  # with its own members, and all decisions


class MatchedCohorts:
    def __init__(self, raw: RawScores, embedded: Embedded) -> None:
        of_members, of_tests = embedded.member_groups, embedded.test_groups
        assert of_members is not None and of_tests is not None
        of_trials, self._count = of_tests[raw.decisions.test], len(raw.decisions.test)
        self._parts = [
            _Part(of_trials == group, _among(raw, embedded, of_members == group))
            for group in np.unique(of_trials)
        ]
        smallest = np.bincount(of_members[of_members >= 0]).argmin()
        self._smallest = _among(raw, embedded, of_members == smallest)

    @staticmethod
    def serves(method: Normaliser) -> bool:
        return method.pool == "cohort" or is_plugin(method.name)

    def sizes(self, method: Normaliser, wanted: Sizes) -> list[int]:
        """Those that every group reaches."""
        try:
            sizes = sizes_for(self._smallest, method, wanted) if method.sized else []
        except UnreachableSizeError as error:
            raise UnreachableSizeError(f"{error} {_SMALLEST}", error.available) from None
        if sizes and not isinstance(wanted, str) and max(wanted) > sizes[-1]:
            warn(_SMALLEST)
        return sizes

    def sweep(
        self, methods: Sequence[tuple[Normaliser, Sizes]]
    ) -> Iterator[tuple[str, int | None, Vector]]:
        """As `apply.sweep`, for methods with one `shared_pass`, each with its sizes."""
        for rows in zip(*(_rows(part, methods) for part in self._parts), strict=True):
            scores = np.empty(self._count)
            for part, (_, _, own) in zip(self._parts, rows, strict=True):
                scores[part.trials] = own
            yield rows[0][0], rows[0][1], scores


def matched_cohorts(raw: RawScores, embedded: Embedded | None) -> MatchedCohorts | None:
    if embedded is None or embedded.member_groups is None:
        return None
    return MatchedCohorts(raw, embedded)


def _rows(
    part: _Part, methods: Sequence[tuple[Normaliser, Sizes]]
) -> Iterator[tuple[str, int | None, Vector]]:
    trials, raw = part
    fits = [fit for method, sizes in methods for fit in fit_method(raw, method, sizes)]
    if is_plugin(fits[0].name):  # it expects every decision, and is imported by one part at a time
        return iter([(name, size, scores[trials]) for name, size, scores in sweep(raw, fits)])
    decisions = Decisions(*(each[trials] for each in vars(raw.decisions).values()))
    return sweep(replace(raw, decisions=decisions), fits)


def _among(raw: RawScores, embedded: Embedded, members: Mask) -> RawScores:
    own, known = embedded.among(members), raw.conditions
    conditions = known and replace(known, of_members=known.of_members[members])
    raw = replace(raw, cohort=own.cohort, conditions=conditions)
    return replace(raw, embedded=own) if isinstance(raw, Described) else raw
