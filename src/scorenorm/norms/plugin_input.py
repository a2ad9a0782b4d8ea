"""What a plug-in receives: the raw scores and what lies behind them, but not the answers."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.backends.base import Backend
from scorenorm.backends.embedded import Embedded
from scorenorm.errors import a_few, warn
from scorenorm.norms.blind_columns import Columns, blind_columns
from scorenorm.protocols.trials import Side
from scorenorm.scores import Cohort, Conditions, Decisions, Pairs, RawScores, Rows
from scorenorm.seeds import derive_seed

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, kw_only=True)
class Described(RawScores):
    sides: tuple[Side, Side]
    embedded: Embedded | None


def described(raw: RawScores, models: Side, tests: Side, embedded: Embedded | None) -> RawScores:
    """`raw` with all that is known of its models and tests, as a plug-in method needs it."""
    return Described(**vars(raw), sides=(models, tests), embedded=embedded)


class SpeakerVectors(NamedTuple):
    """As the back end transformed them, in the order of the models, tests and members."""

    models: Matrix
    tests: Matrix
    members: Matrix | None


@dataclass(frozen=True, kw_only=True)
class PluginInput(RawScores):
    """docs/plugins.md describes the fields and properties."""

    backend: Backend | None
    vectors: SpeakerVectors | None
    _tables: tuple[Columns, Columns]
    _withheld: list[str]

    @property
    def model_table(self) -> "DataFrame":
        return self._frames[0].copy()

    @property
    def test_table(self) -> "DataFrame":
        return self._frames[1].copy()

    @cached_property
    def _frames(self) -> list["DataFrame"]:
        from pandas import DataFrame, to_numeric

        if self._withheld:
            warn(
                f"Plug-ins do not get {a_few(self._withheld, shown=9)} of the speakers table, "
                "which would tell them the speakers or who is enrolled."
            )
        frames = list(map(DataFrame, self._tables))
        for frame in frames:
            for heading in frame.columns.difference(["id", "speaker", "gender", "condition"]):
                with suppress(ValueError):
                    frame[heading] = to_numeric(frame[heading])
        return frames


def blinded(raw: RawScores) -> tuple[PluginInput, Indices]:
    """A plug-in's input, and the place in it of each of `raw`'s decisions.

    Lists are often sorted by speaker or by label, so models, tests and decisions are shuffled.
    """
    assert isinstance(raw, Described), "see `described`"
    generator = np.random.default_rng(derive_seed(*(side.ids for side in raw.sides)))
    models, tests = (generator.permutation(len(side)) for side in raw.sides)
    model, test = np.argsort(models)[raw.decisions.model], np.argsort(tests)[raw.decisions.test]
    order = np.lexsort([model, test])  # so that an open set's decisions stay its tests, in order
    decisions = Decisions.of_pairs(Pairs(model[order], test[order]), raw.decisions.score[order])

    columns, withheld = blind_columns(*raw.sides)
    sides = {"model": (models, 0), "test": (tests, len(models))}
    model_table, test_table = (
        {"id": [f"{side} {row}" for row in range(len(rows))]}
        | {name: [cells[row] for row in (first + rows).tolist()] for name, cells in columns.items()}
        for side, (rows, first) in sides.items()
    )
    conditions, vectors = None, None
    if (known := raw.conditions) and "condition" not in withheld:
        conditions = Conditions([*known.names], known.of_members.copy(), known.of_tests[tests])
    if embedded := raw.embedded:
        rows = embedded.model_rows[models], embedded.test_rows[tests]
        members = None if embedded.members is None else embedded.members.view()
        vectors = SpeakerVectors(embedded.vectors[rows[0]], embedded.vectors[rows[1]], members)
    given = PluginInput(
        decisions,
        watchlist=None if raw.watchlist is None else raw.watchlist[np.ix_(tests, models)],
        closeness=None if raw.closeness is None else raw.closeness[np.ix_(models, models)],
        world=None if raw.world is None else raw.world[tests],
        cohort=raw.cohort and _Shuffled(raw.cohort, models, tests),
        conditions=conditions,
        backend=embedded.backend if embedded else None,
        vectors=vectors,
        _tables=(model_table, test_table),
        _withheld=withheld,
    )
    # What one size's call changed in place would reach the next size's.
    for values in (*vars(given).values(), *vars(decisions).values(), *(vectors or ())):
        if isinstance(values, np.ndarray):
            values.flags.writeable = False
    return given, np.argsort(order)


class _Shuffled(Cohort):
    def __init__(self, cohort: Cohort, models: Indices, tests: Indices) -> None:
        self._cohort, self._models, self._tests = cohort, models, tests
        self.size, self.model_count, self.test_count = cohort.size, len(models), len(tests)
        self.speakers, self.has_member_scores = cohort.speakers, cohort.has_member_scores

    def of_models(self, rows: Rows) -> Matrix:
        return self._cohort.of_models(self._models[rows])

    def of_tests(self, rows: Rows) -> Matrix:
        return self._cohort.of_tests(self._tests[rows])

    def of_member_models(self, rows: Rows) -> Matrix:
        return self._cohort.of_member_models(rows)

    def of_member_tests(self, rows: Rows) -> Matrix:
        return self._cohort.of_member_tests(rows)
