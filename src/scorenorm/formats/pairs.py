"""The reader behind trial lists and score files: one pair of ids per line."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Vector
from scorenorm.errors import ScorenormError, warn
from scorenorm.formats.columns import LABEL_ADVICE, Layout, find_layout, id_with_side, label_of
from scorenorm.formats.rows import Block, split_block, text_blocks
from scorenorm.formats.text import name_of, open_text

Arrays = dict[str, NDArray[Any]]


class PairFile:
    """Reads one array per role. "model" and "test" index the ids in `models` and `tests`."""

    def __init__(
        self, path: str | Path, *, columns: str | None, scored: bool, option: str = "columns"
    ) -> None:
        self.path, self.name = path, name_of(path)
        self._columns, self._scored, self._option = columns, scored, option
        self.models: dict[str, int] = defaultdict(count().__next__)
        self.tests: dict[str, int] = defaultdict(count().__next__)
        self._labels: dict[str, int] = {}

    def blocks(self) -> Iterator[Arrays]:
        with open_text(self.path) as file:
            texts = text_blocks(file, self.name)
            first = next(texts, "")
            layout = find_layout(
                first, self.name, columns=self._columns, scored=self._scored, option=self._option
            )
            if (needed := "score" if self._scored else "model") not in layout.roles:
                raise ScorenormError(f"{self.name}: `{self._option}` must name a `{needed}`.")
            line = layout.skipped_lines + 1
            used = list(layout.roles.values())
            for text in chain([first.split("\n", layout.skipped_lines)[-1]], texts):
                block = split_block(text, line, layout.separator, layout.width, used, self.name)
                line += len(block.lines) if isinstance(block.lines, range) else text.count("\n")
                if block.lines:
                    yield self._arrays(block, layout)

    def read_all(self) -> Arrays:
        parts = defaultdict(list)
        for block in self.blocks():
            for role, values in block.items():
                parts[role].append(values)
        return {role: np.concatenate(parts.pop(role)) for role in list(parts)}

    def pair(self, model: int, test: int) -> str:
        return repr(f"{list(self.models)[model]} {list(self.tests)[test]}")

    def _arrays(self, block: Block, layout: Layout) -> Arrays:
        cells = {role: block.columns[column] for role, column in layout.roles.items()}
        if "side" in cells and "test" in cells:
            cells["test"] = list(map(id_with_side, cells["test"], cells["side"]))
        arrays: Arrays = {}
        for role, index in (("model", self.models), ("test", self.tests)):
            if role in cells:
                arrays[role] = _encode(cells[role], index, np.int32)
        if "label" in cells:
            arrays["label"] = self._label_codes(cells["label"], block)
        if self._scored:
            arrays["score"] = self._scores(cells["score"], block, layout.decimal_comma)
            if block.unterminated and layout.roles["score"] == layout.width - 1:
                self._check_last_score(cells["score"], block)
        return arrays

    def _label_codes(self, cells: list[str], block: Block) -> Indices:
        with suppress(KeyError):
            return _encode(cells, self._labels, np.int8)
        for cell in dict.fromkeys(cells):
            code = label_of(cell)
            if code is None or (code < 0 and not self._scored):
                raise ScorenormError(
                    f"{self.name}, line {block.lines[cells.index(cell)]}: {cell[:40]!r} is not "
                    f"a label, or the line is cut off. {LABEL_ADVICE}"
                )
            self._labels[cell] = code
        return _encode(cells, self._labels, np.int8)

    def _scores(self, cells: list[str], block: Block, decimal_comma: bool) -> Vector:
        try:
            scores = np.fromiter(map(float, cells), np.float64, len(cells))
        except ValueError:
            scores = np.array([_number(cell, decimal_comma) for cell in cells])
        if not (finite := np.isfinite(scores)).all():
            row = int(finite.argmin())
            raise ScorenormError(
                f"{self.name}, line {block.lines[row]}: the score {cells[row][:40]!r} is not a "
                "plain, finite number. Correct it, or remove the trial."
            )
        return scores

    def _check_last_score(self, cells: list[str], block: Block) -> None:
        """A file cut off in its last score still parses, but that score has too few decimals."""
        *others, last = (len(cell.replace(",", ".").partition(".")[2]) for cell in cells)
        message = (
            f"{self.name}, line {block.lines[-1]}: the file seems cut off in the score "
            f"{cells[-1]!r}. Write it again or, if it is complete, end it with a line break."
        )
        if others and last < min(others) == max(others):
            raise ScorenormError(message)
        if others and last < np.median(others):
            warn(message)


def pair_keys(model: Indices, test: Indices) -> Indices:
    """One sortable integer per pair. The lowest bit is left free for a label."""
    keys = model.astype(np.int64)
    keys <<= 31
    keys |= test
    keys <<= 1
    return keys


def require_consistent_labels(
    file: PairFile, model: Indices, test: Indices, label: Indices
) -> None:
    keys = pair_keys(model, test)
    keys |= label > 0
    keys.sort()
    if len(both := keys[1:][keys[1:] ^ keys[:-1] == 1]):
        raise ScorenormError(
            f"{file.name}: {len(both):,} trials are listed as both target and non-target, such "
            f"as {file.pair(both[0] >> 32, (both[0] & 0xFFFFFFFF) >> 1)}. Keep one label."
        )


def _encode(cells: list[str], index: dict[str, int], dtype: type[np.integer]) -> Indices:
    return np.fromiter(map(index.__getitem__, cells), dtype, len(cells))


def _number(cell: str, decimal_comma: bool) -> float:
    try:
        return float((cell.replace(",", ".") if decimal_comma else cell).replace("−", "-"))
    except ValueError:
        return np.nan
