"""Which vectors make up a cohort, and which of its members each test is matched to."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from statistics import mode
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Mask
from scorenorm.errors import ScorenormError, a_few
from scorenorm.evaluation.columns import cells_of
from scorenorm.formats.ids import locate
from scorenorm.formats.speakers import read_speakers
from scorenorm.formats.table import GENDERS, SYNONYMS
from scorenorm.protocols.trials import Side
from scorenorm.seeds import shuffled
from scorenorm.systems.embeddings.groups import Groups, VectorSet
from scorenorm.systems.embeddings.leaks import Table

MOST_MATCHED = 50  # values of the column; every method is fitted once for each
# YAML reads all of these as booleans.
_BOOLEANS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


@dataclass(frozen=True)
class CohortSettings:
    """The keys of a system that decide its cohort, and how it is checked."""

    cohort: str | None = None
    cohort_ids: str | None = None
    cohort_speakers: str | None = None
    cohort_sample: int | None = None
    allow_overlap: bool = False
    speakers: str | None = None  # the experiment's table, which may name outsiders' speakers too
    exact_names: bool = False
    cohort_average: bool | None = None
    cohort_where: Mapping[str, Sequence[str]] | None = None
    cohort_match: str | None = None
    cohort_people: int | None = None


class Members(NamedTuple):
    file: VectorSet
    groups: Groups
    table: Table  # of `cohort_speakers`
    conditions: list[str]  # of each member; blank where unknown
    speakers: Indices | None  # without them, each member is another speaker
    values: list[str]  # of each member in the column of `cohort_match`


def choose_members(
    settings: CohortSettings, file: VectorSet, set_aside: Side | None, seed: int
) -> Members | None:
    """Filter, draw speakers, average, and draw members, in that order."""
    if settings.cohort is None and not set_aside:
        return None
    pool = _Pool(settings, file, None if settings.cohort else set_aside)
    kept = np.ones(len(pool.groups.ids), bool)
    for column, wanted in (settings.cohort_where or {}).items():
        kept = _where(pool.cells(column, "cohort_where"), kept, column, wanted)
    if count := settings.cohort_people:
        owners = pool.cells("speaker", "cohort_people")
        kept = _drawn(owners, kept, count, seed, "cohort_people", "speakers")
    rows, values = np.flatnonzero(kept).tolist(), [""] * len(kept)
    if matched := settings.cohort_match:
        values = _comparable(pool.cells(matched, "cohort_match"), matched)
    speakers, conditions = pool.speakers_and_conditions()

    # A member is one row of the pool, or the mean of a speaker's rows that have one value.
    by_member: dict[object, list[int]] = {}
    averaged = settings.cohort_speakers and settings.cohort_average is not False
    for row in rows:
        by_member.setdefault((speakers[row], values[row]) if averaged else row, []).append(row)
    members = list(by_member.values())
    ids = [(speakers if averaged else pool.groups.ids)[own[0]] for own in members]
    if count := settings.cohort_sample:
        names = [f"{n} {values[own[0]]}".strip() for n, own in zip(ids, members, strict=True)]
        drawn = _drawn(names, np.ones(len(ids), bool), count, seed, "cohort_sample", "members")
        ids, members = [*compress(ids, drawn)], [*compress(members, drawn)]
    _, people = np.unique([speakers[own[0]] for own in members], return_inverse=True)
    return Members(
        pool.file,
        pool.groups.joined(ids, members),
        pool.table,
        [_commonest([conditions[row] for row in own]) for own in members],
        people if people.max() + 1 < len(members) else None,
        [values[own[0]] for own in members],
    )


def matched_groups(members: Members, tests: Side, column: str) -> tuple[Indices, Indices]:
    """A number for each member's and each test's value; -1 for a member that no test needs."""
    wanted = _comparable(
        cells_of(tests, column, "cohort_match", "the experiment's `speakers`"), column
    )
    if blank := [name for name, value in zip(tests.ids, wanted, strict=True) if not value]:
        raise ScorenormError(
            f"`cohort_match`: {column!r} is empty for {len(blank):,} of the {len(tests):,} tests "
            f"({a_few(blank)}). Fill it in."
        )
    counts, needed = Counter(filter(None, members.values)), set(wanted)
    if len(needed) > MOST_MATCHED:
        raise ScorenormError(
            f"`cohort_match`: the tests have {len(needed):,} values of {column!r}, and the limit "
            f"is {MOST_MATCHED}. Match on a column that puts them into fewer classes."
        )
    if lacking := sorted(value for value in needed if counts[value] < 2):
        raise ScorenormError(
            f"`cohort_match`: some tests' {column!r} is {a_few(lacking)}, which fewer than 2 of "
            f"the cohort's {len(members.values):,} members share. Add such members (for a "
            "simulated condition, with `augment`), draw more, or match on another column."
        )
    if _is("condition", column):  # stressed runs test in other ones, and must reach the same sizes
        needed |= {value for value, count in counts.items() if count > 1}
    place = {value: index for index, value in enumerate(sorted(needed))}
    of_members, of_tests = ([place.get(v, -1) for v in side] for side in (members.values, wanted))
    return np.array(of_members), np.array(of_tests)


class _Pool:
    """What the members are chosen from: a file's vectors, or the protocol's own cohort."""

    def __init__(self, settings: CohortSettings, file: VectorSet, set_aside: Side | None) -> None:
        self._settings, self._set_aside, self.file = settings, set_aside, file
        self.table: Table = {}
        if set_aside:
            [self.groups] = file.groups(set_aside)
            return
        assert settings.cohort is not None
        path = settings.cohort_speakers
        self.file = VectorSet.read(settings.cohort, settings.cohort_ids, need_ids=bool(path))
        file.require_dimension(self.file.values.shape[1], settings.cohort)
        self.groups = self.file.each()
        if path:
            self.table = read_speakers(path, self.file.ids)
            locate(self.file.ids, list(self.table), what="speaker", path=path)

    def speakers_and_conditions(self) -> tuple[Sequence[str], Sequence[str]]:
        if self._set_aside:
            return self._set_aside.speakers, self._set_aside.conditions
        ids = self.file.ids
        if not self.table:
            return ids, [""] * len(ids)
        return [self.table[n].speaker for n in ids], [self.table[n].condition for n in ids]

    def cells(self, column: str, key: str) -> list[str]:
        """From the first description that has the column. `key` is the setting that asks."""
        if not self._sides:
            instead = " If each vector is another speaker's, use `cohort_sample`."
            raise ScorenormError(
                f"`{key}` needs the {column!r} of every vector in {self.file.name}, and no table "
                "lists them all. Name one in `cohort_speakers`, with `cohort_average: false` to "
                f"keep a speaker's vectors apart.{instead * (key == 'cohort_people')}"
            )
        side = next((s for s in self._sides if any(cells_of(s, column, None))), self._sides[0])
        return cells_of(side, column, key, "the cohort's table")

    @cached_property
    def _sides(self) -> list[Side]:
        if self._set_aside:
            return [self._set_aside]
        ids, path = self.file.ids, self._settings.speakers
        tables = self.table, read_speakers(path, ids) if path else {}
        return [_side(ids, table) for table in tables if all(name in table for name in ids)]


def _side(ids: list[str], table: Table) -> Side:
    known = [table[name] for name in ids]
    speakers, genders, conditions, seconds, rest = map(list, zip(*known, strict=True))
    headings = dict.fromkeys(heading for each in rest for heading in each)
    columns = {heading: [each.get(heading, "") for each in rest] for heading in headings}
    return Side(ids, speakers, genders, conditions, seconds, columns=columns)


def _where(cells: list[str], kept: Mask, column: str, wanted: Sequence[str]) -> Mask:
    values, asked = np.array(_comparable(cells, column)), _comparable(wanted, column)
    present = set(values[kept].tolist())
    if absent := [name for name, v in zip(wanted, asked, strict=True) if v not in present]:
        among = "" if kept.all() else " that the other columns leave"
        outcome = " leaves no cohort" if len(absent) == len(wanted) else ""
        raise ScorenormError(
            f"`cohort_where`{outcome}: {column!r} is {a_few(absent)} for none of the "
            f"{kept.sum():,} vectors{among}. They have {a_few(sorted(present), shown=9)}. Name "
            "one of those."
        )
    return kept & np.isin(values, asked)


def _drawn(names: list[str], kept: Mask, count: int, seed: int, key: str, noun: str) -> Mask:
    """A larger draw holds every smaller one."""
    offered = {name for name, keep in zip(names, kept, strict=True) if keep}
    if count > len(offered):
        raise ScorenormError(
            f"`{key}` is {count:,}, but the cohort has only {len(offered):,} {noun}"
            f"{'' if kept.all() else ' after `cohort_where`'}. Lower it, or remove it."
        )
    drawn = set(shuffled(offered, seed, key)[:count])
    return kept & np.array([name in drawn for name in names])


def _comparable(cells: Sequence[str], column: str) -> list[str]:
    """So that `Female` equals `f`, `Clean` equals `clean`, and 30 equals 30.0."""
    spellings = {k: v for k, v in GENDERS.items() if v} if _is("gender", column) else _BOOLEANS

    def plain(cell: str) -> str:
        if not _is("speaker", column):
            with suppress(ValueError):
                return f"{float(cell):.15g}"
        return spellings.get(cell.lower(), cell.lower())

    plainly = {cell: plain(cell.strip()) for cell in set(cells)}
    return [plainly[cell] for cell in cells]


def _is(field: str, column: str) -> bool:
    return column.lower() in (field, *SYNONYMS[field])


def _commonest(cells: list[str]) -> str:
    if len(cells) == 1:
        return cells[0]
    return mode([*filter(None, cells)] or [""])
