"""Score files from any toolkit."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.errors import ScorenormError, a_few
from scorenorm.formats.columns import Match
from scorenorm.formats.header import ratio_base
from scorenorm.formats.ids import locate, positions
from scorenorm.formats.layouts import MATRIX
from scorenorm.formats.pairs import (
    Arrays,
    PairFile,
    SpeakerColumns,
    pair_keys,
    require_consistent_labels,
)

MAX_PAIRS = 250_000_000
# Toolkits that score in batches may round one pair's score differently in two places.
_RTOL, _ATOL = 1e-5, 2e-5


class ScoreList(NamedTuple):
    """The arrays have one element per line. Without ids, `model` and `test` are empty."""

    name: str
    model_ids: list[str]
    test_ids: list[str]
    model: Indices
    test: Indices
    score: Vector
    label: Indices | None  # 1 target, 0 non-target, -1 misidentified
    speakers: SpeakerColumns | None = None  # if the labels come from two columns of speakers
    llr: Vector | None = None  # natural log-likelihood ratios, if a heading names any ratios
    layout: str = ""

    def rows_in_order(self, count: int, skipped: Sequence[int] = ()) -> Indices:
        """The rows of bare scores that follow a list of `count` trials and `skipped` others."""
        if len(self.score) == count:
            return np.arange(count)
        if len(self.score) != count + len(skipped):
            raise ScorenormError(
                f"{self.name}: {len(self.score):,} scores without ids, for {count + len(skipped):,}"
                " trials. Give one score per trial in the list's order, or `model test score`."
            )
        return np.delete(np.arange(len(self.score)), skipped)

    @property
    def is_bare(self) -> bool:
        return not self.model_ids and self.label is None

    def rows_of(
        self, model_ids: Sequence[str], test_ids: Sequence[str], model: Indices, test: Indices
    ) -> Indices:
        """The row of each given trial, matched by its model and test ids."""
        if not self.model_ids:
            raise ScorenormError(
                f"{self.name}: it has no ids to join the trials by. Write `model test score`."
            )
        if (
            (positions(model_ids, self.model_ids) < 0).any()
            and (positions(model_ids, self.test_ids) >= 0).all()
            and (positions(test_ids, self.model_ids) >= 0).all()
        ):
            raise ScorenormError(
                f"{self.name}: models and tests are the other way round than in the trials. "
                "Say so with the `columns` option, such as test,model,score."
            )
        wanted = pair_keys(
            locate(model_ids, self.model_ids, what="score", path=self.name)[model],
            locate(test_ids, self.test_ids, what="score", path=self.name)[test],
        )
        keys = pair_keys(self.model, self.test)
        if np.array_equal(keys, wanted):
            return np.arange(len(keys))
        order = keys.argsort()
        keys.sort()
        again = np.flatnonzero(keys[1:] == keys[:-1])
        if not np.allclose(self.score[order[again]], self.score[order[again + 1]], _RTOL, _ATOL):
            raise ScorenormError(
                f"{self.name}: it names speakers, not models and tests, so a pair has several "
                "scores and cannot be joined to a trial list. Evaluate it without the list."
            )
        rows = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        if len(missing := np.flatnonzero(keys[rows] != wanted)):
            pairs = [f"{model_ids[model[row]]} {test_ids[test[row]]}" for row in missing[:3]]
            raise _missing(self.name, len(missing), len(wanted), pairs)
        return order[rows]


class ScoreTable(NamedTuple):
    """A score matrix: the ids of a file's first column by the ids of its second."""

    name: str
    row_ids: list[str]
    column_ids: list[str]
    values: Matrix  # float32; NaN where the file has no line

    def transposed(self) -> "ScoreTable":
        return ScoreTable(self.name, self.column_ids, self.row_ids, self.values.T)

    def part(self, row_ids: Sequence[str], column_ids: Sequence[str]) -> Matrix:
        rows = locate(row_ids, self.row_ids, what="score", path=self.name)
        columns = locate(column_ids, self.column_ids, what="score", path=self.name)
        return self._complete(self.values[np.ix_(rows, columns)], row_ids, column_ids)

    def square(self, ids: Sequence[str], groups: Indices) -> Matrix:
        """A pair may be listed in either order. Pairs within one group may be missing."""
        locate(ids, [*self.row_ids, *self.column_ids], what="score", path=self.name)
        rows, columns = positions(ids, self.row_ids), positions(ids, self.column_ids)
        values = self.values[np.ix_(rows, columns)]
        values[rows < 0] = values[:, columns < 0] = np.nan
        values = np.where(np.isnan(values), values.T, values)
        values[np.isnan(values) & (groups[:, None] == groups)] = np.nanmax(self.values)
        return self._complete(values, ids, ids)

    def _complete(
        self, values: Matrix, row_ids: Sequence[str], column_ids: Sequence[str]
    ) -> Matrix:
        if count := int(np.count_nonzero(absent := np.isnan(values))):
            rows = np.flatnonzero(absent.any(axis=1))[:3]
            pairs = [f"{row_ids[row]} {column_ids[absent[row].argmax()]}" for row in rows]
            raise _missing(self.name, count, values.size, pairs)
        return values


def read_scores(
    path: str | Path,
    *,
    columns: str | None = None,
    option: str = "columns",
    need_labels: str = "",
    match: Match | None = None,
) -> ScoreList:
    """`path` may be "-". A repeated pair is kept, and must repeat its score and label.

    If `need_labels` is given, a file without labels is refused with that remedy.
    """
    file = PairFile(path, columns=columns, scored=True, option=option, match=match)
    arrays = file.read_all()
    if need_labels and "label" not in arrays:
        raise ScorenormError(file.no_labels(need_labels))
    model, test = (arrays.get(role, np.empty(0, np.int32)) for role in ("model", "test"))
    score, label = arrays["score"], arrays.get("label")
    keys = pair_keys(model, test)
    keys.sort()
    roles = file.reading.roles.values()
    ids_are_speakers = len(set(roles)) < len(roles)  # and a speaker can have several models
    if not ids_are_speakers and len(repeated := keys[1:][keys[1:] == keys[:-1]]):
        keys = pair_keys(model, test)
        rows = np.flatnonzero(repeated.take(repeated.searchsorted(keys), mode="clip") == keys)
        rows = rows[keys[rows].argsort(kind="stable")]
        again = np.flatnonzero(keys[rows[1:]] == keys[rows[:-1]])
        first, second = rows[again], rows[again + 1]
        _require_equal(file, model[first], test[first], score[first], score[second])
        if label is not None:
            require_consistent_labels(file, model[rows], test[rows], label[rows])
    ids = list(file.models), list(file.tests)
    llr, layout = _llrs(file, arrays), file.reading.layout
    return ScoreList(file.name, *ids, model, test, score, label, file.speakers, llr, layout)


def _llrs(file: PairFile, arrays: Arrays) -> Vector | None:
    reading, role = file.reading, "llr" if "llr" in arrays else "score"
    heading = (
        reading.header[reading.roles[role]] if reading.header and role in reading.roles else ""
    )
    if (base := ratio_base(heading)) is None:
        return None
    if base:
        return arrays[role] * np.log(base)
    if (arrays[role] < 0).any():
        raise ScorenormError(
            f"{file.name}: the column {heading!r} has negative values, which likelihood ratios "
            "cannot be. If they are logarithms, head it `llr` for natural ones, or `log10_lr`."
        )
    return np.log(np.maximum(arrays[role], np.finfo(float).tiny))


def read_score_table(
    path: str | Path, *, columns: str | None = None, option: str = "columns"
) -> ScoreTable:
    """Read a file of all pairs into a matrix, block by block, using 4 bytes per pair."""
    file = PairFile(path, columns=columns, scored=True, option=option)
    values = np.empty((0, 0), np.float32)
    for block in file.blocks():
        if "model" not in block:
            raise ScorenormError(f"{file.name}: it has no ids. Write `id id score`.")
        model, test, score = block["model"], block["test"], block["score"]
        values = _grown(values, len(file.models), len(file.tests), file.name)
        if np.abs(score).max() > np.finfo(np.float32).max:
            raise ScorenormError(f"{file.name}: it has scores beyond 3e38. Rescale them.")
        before = values[model, test]
        values[model, test] = score
        stored = np.where(np.isnan(before), values[model, test], before)
        _require_equal(file, model, test, stored, score)
    values = values[: len(file.models), : len(file.tests)]
    return ScoreTable(file.name, list(file.models), list(file.tests), values)


def _grown(values: Matrix, rows: int, columns: int, name: str) -> Matrix:
    if rows * columns > MAX_PAIRS:
        raise ScorenormError(
            f"{name}: {rows:,} by {columns:,} ids make over {MAX_PAIRS:,} pairs. Check that it "
            "is the right file; if so, use a smaller cohort, or the `embeddings` system."
        )
    sizes = zip(values.shape, (rows, columns), strict=True)
    padding = [(0, max(needed - held, held // 4) * (needed > held)) for held, needed in sizes]
    return np.pad(values, padding, constant_values=np.nan) if np.any(padding) else values


def _require_equal(file: PairFile, model: Indices, test: Indices, a: Vector, b: Vector) -> None:
    if len(rows := np.flatnonzero(~np.isclose(a, b, _RTOL, _ATOL))):
        row, reading = rows[0], file.reading
        others = [h for i, h in enumerate(reading.header) if h and i not in reading.roles.values()]
        advice = "Keep one; two runs may have written to the same file."
        if others and reading.layout != MATRIX:
            advice += (
                f" If another column ({a_few(others, shown=9)}) tells them apart, make a file for "
                "each of its values, or add it to the test's id."
            )
        raise ScorenormError(
            f"{file.name}: {file.pair(model[row], test[row])} has two scores, {a[row]:g} and "
            f"{b[row]:g}. {advice}"
        )


def _missing(name: str, count: int, wanted: int, pairs: list[str]) -> ScorenormError:
    return ScorenormError(
        f"{name}: no score for {count:,} of {wanted:,} pairs, such as {a_few(pairs)}. "
        "Score them all; the file may be cut off."
    )
