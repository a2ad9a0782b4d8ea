"""What a plug-in receives: the raw scores and what lies behind them, but not the answers."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.backends.base import Backend
from scorenorm.backends.embedded import Embedded, VectorScores
from scorenorm.calibration.inputs import DURATION, log_duration
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.norms.blind_columns import Columns, blind_columns
from scorenorm.protocols.trials import Side
from scorenorm.scores import Cohort, Conditions, Decisions, Pairs, RawScores, Rows
from scorenorm.seeds import derive_seed
from scorenorm.store.user_code import blaming

if TYPE_CHECKING:
    from pandas import DataFrame

_TEXT = ["id", "speaker", "gender", "condition"]
_FIELDS = {"gender": "genders", "condition": "conditions", DURATION: "seconds"}  # of a `Side`


@dataclass(frozen=True, kw_only=True)
class Described(RawScores):
    sides: tuple[Side, Side]
    embedded: Embedded | None

    @cached_property
    def shuffled(self) -> list[Indices]:
        """An order of the models, and one of the tests."""
        generator = np.random.default_rng(derive_seed(*(side.ids for side in self.sides)))
        return [generator.permutation(len(side)) for side in self.sides]

    @cached_property
    def blind_columns(self) -> tuple[Columns, list[str]]:
        return blind_columns(*self.sides)

    def described_as(self, other: "Described") -> tuple[RawScores, list[str]]:
        """Without the columns that the tables of `other` lack, and those columns' headings."""
        lacking, sides = set[str](), []
        for own, theirs in zip(self.sides, other.sides, strict=True):
            blanked: dict[str, Any] = {}
            for heading, field in _FIELDS.items():
                if any(cells := getattr(own, field)) and not any(getattr(theirs, field)):
                    blanked[field] = [type(cells[0])()] * len(own)
                    lacking.add(heading)
            kept = {h: cells for h, cells in own.columns.items() if any(theirs.columns.get(h, ()))}
            lacking |= own.columns.keys() - kept.keys()
            sides.append(replace(own, **blanked, columns=kept))
        conditions, embedded = self.conditions, self.embedded
        if conditions and not any(sides[1].conditions):
            unknown = replace(conditions, of_tests=np.full_like(conditions.of_tests, -1))
            conditions = other.conditions and unknown
        if embedded and embedded.member_table and other.embedded:
            known = other.embedded.member_table or {}
            table = {
                h: c
                for h, c in embedded.member_table.items()
                if not any(c) or any(known.get(h, ()))
            }
            lacking |= {f"{h} of the cohort" for h in embedded.member_table.keys() - table.keys()}
            embedded = replace(embedded, member_table=table)
        narrowed = replace(
            self, sides=(sides[0], sides[1]), conditions=conditions, embedded=embedded
        )
        return narrowed, sorted(lacking)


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
    _members: Columns | None  # what the system knows of its cohort

    @property
    def model_table(self) -> "DataFrame":
        return self._frames[0].copy()

    @property
    def test_table(self) -> "DataFrame":
        return self._frames[1].copy()

    @property
    def cohort_table(self) -> "DataFrame | None":
        return _frame(self.cohort_columns) if self.cohort else None

    @cached_property
    def cohort_columns(self) -> Columns:
        assert self.cohort is not None
        count, known = self.cohort.size, self.conditions
        columns = _blank_table("member", count) | {"speaker": [*map(str, self.cohort.speakers)]}
        if known:
            columns["condition"] = _condition_names(known, known.of_members)
        return columns | (self._members or {})

    @property
    def reads_tables(self) -> bool:
        """Whether the plug-in has asked for the models' or the tests' table so far."""
        return "_frames" in vars(self)

    @property
    def reads_cohort_table(self) -> bool:
        return "cohort_columns" in vars(self)

    @cached_property
    def _frames(self) -> list["DataFrame"]:
        if self._withheld:
            warn(
                f"Plug-ins do not get {a_few(self._withheld, shown=9)} of the speakers table, "
                "which would tell them the speakers or who is enrolled."
            )
        return list(map(_frame, self._tables))


def blinded(
    raw: RawScores, trials: Indices | None = None, *, labelled: bool = False
) -> tuple[PluginInput, Indices]:
    """A plug-in's input, and the place in it of each of `raw`'s decisions, or of its `trials`.

    Lists are often sorted by speaker or by label, so models, tests and decisions are shuffled.
    Where `trials` are given, it holds no other test, and other models only as a watchlist.
    """
    assert isinstance(raw, Described), "see `described`"
    chosen = slice(None) if trials is None else trials
    model, test, label, score = (each[chosen] for each in vars(raw.decisions).values())
    models, tests = raw.shuffled
    if trials is not None:
        models = models[np.isin(models, model) | (raw.watchlist is not None)]
        tests = tests[np.isin(tests, test)]
    pairs = Pairs(_places(model, models), _places(test, tests))
    order = np.lexsort(pairs)  # so that an open set's decisions stay its tests, in order
    decisions = Decisions.of_pairs(Pairs(pairs.model[order], pairs.test[order]), score[order])

    columns, withheld = raw.blind_columns
    tables = []
    sides = ("model", models, model, 0), ("test", tests, test, len(raw.sides[0]))
    for side, (title, rows, used, first) in zip(raw.sides, sides, strict=True):
        places = (first + rows).tolist()
        table = _blank_table(title, len(rows))
        table |= {name: [cells[row] for row in places] for name, cells in columns.items()}
        if trials is not None:
            table[DURATION] = [
                cell and _as_in_service(log_duration(cell)) for cell in table[DURATION]
            ]
        if labelled:
            named = set(used.tolist())
            table["speaker"] = [side.speakers[row] * (row in named) for row in rows.tolist()]
        tables.append(table)
    conditions, vectors = None, None
    if (known := raw.conditions) and "condition" not in withheld:
        conditions = Conditions([*known.names], known.of_members.copy(), known.of_tests[tests])
    if embedded := raw.embedded:
        matrix = embedded.vectors
        own = embedded.model_rows[models], embedded.test_rows[tests]
        vectors = SpeakerVectors(matrix[own[0]], matrix[own[1]], embedded.members)
    given = PluginInput(
        replace(decisions, label=label[order]) if labelled else decisions,
        watchlist=None if raw.watchlist is None else raw.watchlist[np.ix_(tests, models)],
        closeness=None if raw.closeness is None else raw.closeness[np.ix_(models, models)],
        world=None if raw.world is None else raw.world[tests],
        cohort=raw.cohort and _Shuffled(raw.cohort, models, tests),
        conditions=conditions,
        backend=embedded.backend if embedded else None,
        vectors=vectors,
        _tables=(tables[0], tables[1]),
        _withheld=withheld,
        _members=embedded.member_table if embedded else None,
    )
    return _read_only(given), np.argsort(order)


def input_of_call(
    raw: RawScores,
    counts: tuple[int, int],
    measures: Mapping[str, Sequence[Vector]],
    cohort_table: Columns | None,
) -> PluginInput:
    """From a bundle's scores, which hide no answers. `measures` are of its models and the calls."""
    tables = _blank_table("model", counts[0]), _blank_table("test", counts[1])
    for name, sides in measures.items():
        for table, values in zip(tables, sides, strict=True):
            table[name] = [*map(_as_in_service, values)] if name == DURATION else values.tolist()
    if raw.conditions:
        tables[1]["condition"] = _condition_names(raw.conditions, raw.conditions.of_tests)
    backend, vectors = None, None
    if isinstance(raw, VectorScores):
        own, backend = raw.vectors, raw.vectors.backend
        members = own.members if own.size else None
        vectors = SpeakerVectors(own.models[own.model_rows], own.tests[own.test_rows], members)
    given = PluginInput(
        **{each.name: getattr(raw, each.name) for each in fields(RawScores)},
        backend=backend,
        vectors=vectors,
        _tables=tables,
        _withheld=[],
        _members=cohort_table,
    )
    return _read_only(given)


def returned_scores(name: str, returned: Any, places: Indices) -> Vector:
    """What a plug-in returned, in the order of the decisions that `places` came with."""
    with blaming(name):
        scores = np.asarray(returned)
    if scores.shape != places.shape or scores.dtype.kind not in "fiu":
        found = "None" if returned is None else f"{scores.dtype} of shape {scores.shape}"
        raise ScorenormError(
            f"method `{name}` returned {found}. It must return one number per decision, of shape "
            f"{places.shape}."
        )
    return scores[places]


def _read_only(given: PluginInput) -> PluginInput:
    """What one call changed in place would reach the next."""

    def views(values: Mapping[str, Any]) -> dict[str, Any]:
        arrays = {key: each for key, each in values.items() if isinstance(each, np.ndarray)}
        return {key: np.broadcast_to(each, each.shape) for key, each in arrays.items()}

    decisions = replace(given.decisions, **views(vars(given.decisions)))
    vectors = given.vectors and given.vectors._replace(**views(given.vectors._asdict()))
    return replace(given, decisions=decisions, vectors=vectors, **views(vars(given)))


def _places(wanted: Indices, among: Indices) -> Indices:
    places = np.empty(among.max() + 1, np.intp)
    places[among] = np.arange(len(among))
    return places[wanted]


def _as_in_service(log_seconds: Any) -> float:
    """A bundle holds durations as `log_duration` gives them, so they are to a tenth of a second."""
    return round(math.exp(log_seconds), 1)


def _condition_names(conditions: Conditions, indices: Indices) -> list[str]:
    return np.array([*conditions.names, ""])[indices].tolist()


def _blank_table(title: str, count: int) -> Columns:
    blank: Columns = {name: [""] * count for name in (*_TEXT[1:], DURATION)}
    return {"id": [f"{title} {row}" for row in range(count)], **blank}


def _frame(columns: Columns) -> "DataFrame":
    from pandas import DataFrame, to_numeric

    frame = DataFrame(columns)
    for heading in frame.columns.difference(_TEXT):
        with suppress(ValueError):
            frame[heading] = to_numeric(frame[heading])
    return frame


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
