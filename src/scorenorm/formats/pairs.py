"""The reader behind trial lists and score files: one pair of ids per line."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, compress, count
from operator import eq
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Vector
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.formats.blocks import TextBlock, split_block, text_blocks
from scorenorm.formats.cells import (
    BLANKS,
    LABEL_ADVICE,
    NUMBER,
    SPOOF,
    id_with_side,
    label_of,
    number_in,
)
from scorenorm.formats.columns import Match, Reading, find_reading
from scorenorm.formats.header import names_decisions, plain
from scorenorm.formats.ids import positions
from scorenorm.formats.layouts import MATRIX
from scorenorm.formats.names import canonical
from scorenorm.formats.text import name_of, open_text

SCANNED_FROM_BYTES = 50_000_000  # in a smaller file, the scanner saves less than loading it costs

Arrays = dict[str, NDArray[Any]]
# The speaker of each model, and of each test.
SpeakerColumns = tuple[dict[str, str], dict[str, str]]


class Column(NamedTuple):
    """A further column of a list: its distinct cells, and each line's index into them."""

    values: list[str]
    codes: Indices


class PairFile:
    """Reads one array per role. "model" and "test" index the ids in `models` and `tests`.

    Spoofed trials are left out. Without a label column, two columns of speakers give the labels.
    `details` are further headings to read if the file has them, each as the role "detail HEADING".
    """

    reading: Reading

    def __init__(
        self,
        path: str | Path,
        *,
        columns: str | None,
        scored: bool,
        option: str = "columns",
        match: Match | None = None,
        details: Sequence[str] = (),
    ) -> None:
        self.path, self.name = path, name_of(path)
        self._scored, self._option = scored, option
        self._find = partial(
            find_reading, columns=columns, scored=scored, option=option, match=match
        )
        self.models: dict[str, int] = defaultdict(count().__next__)
        self.tests: dict[str, int] = defaultdict(count().__next__)
        self.speakers: SpeakerColumns | None = None
        self.spoof_rows: list[int] = []
        self.details: dict[str, dict[str, int]] = {
            heading: defaultdict(count().__next__) for heading in details
        }
        self._labels: dict[str, int] = {}
        self._encoders: dict[str, Callable[[Any], Indices]] = {}
        self._rows = 0
        self._hashed: set[str] = set()  # ids at the start of a line that look like comments

    def blocks(self) -> Iterator[Arrays]:
        with open_text(self.path) as file:
            texts = text_blocks(file, self.name)
            first = next(texts, "")
            first += next(texts, "") if first.count("\n") < 3 else ""
            self.reading = reading = self._find(first, self.name)
            headings = list(map(plain, reading.header))
            self.details = {h: cells for h, cells in self.details.items() if plain(h) in headings}
            reading.roles.update({f"detail {h}": headings.index(plain(h)) for h in self.details})
            needed = "score" if self._scored else "pair" if "pair" in reading.roles else "model"
            if needed not in reading.roles and reading.layout != MATRIX:
                raise ScorenormError(f"{self.name}: `{self._option}` must name a `{needed}`.")
            line = reading.skipped_lines + 1
            size, read = os.fstat(file.fileno()).st_size, 0  # a pipe has no size
            for text in chain([first.split("\n", reading.skipped_lines)[-1]], texts):
                read += len(text)
                if max(size, read) > SCANNED_FROM_BYTES and (arrays := self._scanned(text)):
                    rows = len(next(iter(arrays.values())))
                    line, self._rows = line + rows, self._rows + rows
                    yield arrays
                    continue
                block = split_block(text, line, reading, self.name, self._is_row)
                line += len(block.lines) if isinstance(block.lines, range) else text.count("\n")
                if block.lines and (arrays := self._arrays(block)):
                    yield arrays
        self._check_hashed_ids()
        if len(self.spoof_rows) == self._rows:
            raise ScorenormError(f"{self.name}: every trial is `spoof`. Add the bona fide trials.")
        if self.spoof_rows:
            warn(
                f"{self.name}: {len(self.spoof_rows):,} of {self._rows:,} trials are labelled "
                "`spoof`, and are left out. To count them as impostors, label them nontarget."
            )

    def read_all(self) -> Arrays:
        parts = defaultdict(list)
        for block in self.blocks():
            for role, values in block.items():
                parts[role].append(values)
        arrays = {role: np.concatenate(parts.pop(role)) for role in list(parts)}
        if self.speakers and not arrays["label"].any():  # the columns cannot be speakers
            self.speakers = None
            del arrays["label"]
        return arrays

    def no_labels(self, remedy: str) -> str:
        """The message for a file without labels. `remedy` says where else they can come from."""
        decisions = "".join(
            f" The column {heading!r} seems to hold a system's decisions, not the truth."
            for heading in self.reading.header
            if names_decisions(heading, self._scored)
        )
        return (
            f"{self.name}: no column says which trials are targets.{decisions} {remedy}, or name "
            f"the label column with the `{self._option}` option. {LABEL_ADVICE}"
        )

    def pair(self, model: int, test: int) -> str:
        return repr(f"{list(self.models)[model]} {list(self.tests)[test]}")

    def _scanned(self, text: str) -> Arrays | None:
        """What `_arrays` gives, several times faster. None unless the block is plain and sound."""
        from scorenorm.formats.scanner import Encoder, plain_columns

        reading = self.reading
        if reading.layout == MATRIX or reading.roles.keys() & {"pair", "side", "test_speaker"}:
            return None
        if self.details or not (columns := plain_columns(text, reading.separator, reading.width)):
            return None
        self._encoders = self._encoders or {
            "label": Encoder(self._labels, np.int8),
            "model": Encoder(self.models, np.int32),
            "test": Encoder(self.tests, np.int32),
        }
        cells = {role: columns[column] for role, column in reading.roles.items()}
        arrays: Arrays = {}
        try:
            for role in cells.keys() & {"score", "llr"} if self._scored else ():
                arrays[role] = cells[role].numbers()
                if not np.isfinite(arrays[role]).all():
                    return None
            for role, encoder in self._encoders.items():
                if role in cells:
                    arrays[role] = encoder(cells[role])
                    if role == "label" and (arrays[role] == SPOOF).any():
                        return None  # before the ids of those trials get codes
        except (KeyError, ValueError):
            return None
        return arrays

    def _is_row(self, cells: list[str]) -> bool:
        """Whether a line that starts like `#7` is a whole trial, with an id in that place."""
        roles = self.reading.roles
        checks: dict[str, Callable[[str], object]] = {"score": NUMBER.fullmatch, "label": label_of}
        if max(*roles.values(), 1) < len(cells) <= self.reading.width and all(
            checks[role](cells[roles[role]]) is not None for role in checks.keys() & roles
        ):
            self._hashed.add(cells[0])
        return cells[0] in self._hashed

    def _check_hashed_ids(self) -> None:
        advice = "To make a line a comment, put a space after its #."
        ids = {*self.models, *self.tests} if self._hashed else set()
        for name in sorted(self._hashed):
            if name.lstrip("#") in ids or name not in ids:
                raise ScorenormError(
                    f"{self.name}: a line starts with {name!r}, which may be an id or a trial that "
                    f"is commented out. {advice} To keep it, put quotes round its first cell."
                )
        if names := a_few(sorted(self._hashed)):
            warn(f"{self.name}: lines that start with {names} are read as trials. {advice}")

    def _arrays(self, block: TextBlock) -> Arrays:
        reading = self.reading
        cells = {role: block.columns[column] for role, column in reading.roles.items()}
        if reading.layout == MATRIX:
            block, cells = _matrix_cells(block, reading)
        arrays: Arrays = {}
        first_row, self._rows = self._rows, self._rows + len(block.lines)
        if "label" in cells:
            arrays["label"] = self._label_codes(cells["label"], block)
            if SPOOF in self._labels.values() and (spoof := arrays["label"] == SPOOF).any():
                self.spoof_rows += (first_row + np.flatnonzero(spoof)).tolist()
                if spoof.all():
                    return {}
                kept, arrays["label"] = (~spoof).tolist(), arrays["label"][~spoof]
                cells = {role: list(compress(column, kept)) for role, column in cells.items()}
                lines = list(compress(block.lines, kept))
                block = TextBlock(lines, [], block.unterminated and kept[-1])
        if "pair" in cells:
            cells["model"], cells["test"] = self._split_pairs(cells["pair"], block)
        if "side" in cells and "test" in cells:
            cells["test"] = list(map(id_with_side, cells["test"], cells["side"]))
        if "model_speaker" in cells and "label" not in cells:
            names = [list(map(canonical, cells[f"{side}_speaker"])) for side in ("model", "test")]
            arrays["label"] = np.fromiter(map(eq, *names), np.int8, len(block.lines))
            self.speakers = self.speakers or ({}, {})
            for side, speakers, own in zip(("model", "test"), self.speakers, names, strict=True):
                speakers.update(zip(cells[side], own, strict=True))
        for role, index in (("model", self.models), ("test", self.tests)):
            if role in cells:
                arrays[role] = _encode(cells[role], index, np.int32)
        for heading, index in self.details.items():
            arrays[f"detail {heading}"] = _encode(cells[f"detail {heading}"], index, np.int32)
        if self._scored:
            for role in {"score", "llr"} & cells.keys():
                arrays[role] = self._scores(cells[role], block)
            if block.unterminated and reading.roles.get("score") in (None, reading.width - 1):
                self._check_last_score(cells["score"], block)
        return arrays

    def _split_pairs(self, cells: list[str], block: TextBlock) -> tuple[list[str], list[str]]:
        for line, cell in zip(block.lines, cells, strict=True):
            if cell.count("*") != 1:
                raise ScorenormError(
                    f"{self.name}, line {line}: {cell[:100]!r} is not `model*test`. Correct it."
                )
        ids = "*".join(cells).split("*")
        return ids[::2], ids[1::2]

    def _label_codes(self, cells: list[str], block: TextBlock) -> Indices:
        with suppress(KeyError):
            return _encode(cells, self._labels, np.int8)
        for cell in dict.fromkeys(cells):
            code = label_of(cell)
            place = f"{self.name}, line {block.lines[cells.index(cell)]}"
            if code is None or (code == -1 and not self._scored):
                raise ScorenormError(
                    f"{place}: {cell[:40]!r} is not a label, or the line is cut off. {LABEL_ADVICE}"
                    f" If the column holds no labels, name the roles with `{self._option}`."
                )
            self._labels[cell] = code
            if {"0", "-"} <= {label[0] for label in self._labels}:
                raise ScorenormError(
                    f"{place}: the labels include both 0 and -1, and either could mean non-target. "
                    "Write target and nontarget, and remove any trials of a third kind."
                )
        return _encode(cells, self._labels, np.int8)

    def _scores(self, cells: list[str], block: TextBlock) -> Vector:
        try:
            scores = np.fromiter(map(float, cells), np.float64, len(cells))
        except ValueError:
            comma = self.reading.decimal_comma
            scores = np.array([number_in(cell, decimal_comma=comma) for cell in cells])
        if not (finite := np.isfinite(scores)).all():
            row = int(finite.argmin())
            raise ScorenormError(
                f"{self.name}, line {block.lines[row]}: the score {cells[row][:40]!r} is not a "
                "plain, finite number. Correct it, or leave the line out."
            )
        return scores

    def _check_last_score(self, cells: list[str], block: TextBlock) -> None:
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


def _matrix_cells(block: TextBlock, reading: Reading) -> tuple[TextBlock, dict[str, list[str]]]:
    """One trial per cell. An id's score on itself may be blank."""
    trials = [
        (line, row[0], column, cell)
        for line, row in zip(block.lines, zip(*block.columns, strict=True), strict=True)
        for column, cell in zip(reading.header[1:], row[1:], strict=True)
        if column != row[0] or cell.lower() not in BLANKS
    ]
    lines, *columns = map(list, zip(*trials, strict=True))
    roles = ("model", "test", "score") if "model" in reading.roles else ("test", "model", "score")
    return block._replace(lines=lines), dict(zip(roles, columns, strict=True))


def pair_keys(model: Indices, test: Indices) -> Indices:
    """One sortable integer per pair. The lowest bit is left free for a label."""
    keys = model.astype(np.int64)
    keys <<= 31
    keys |= test
    keys <<= 1
    return keys


def matching(model_ids: list[str], test_ids: list[str], model: Indices, test: Indices) -> Match:
    """Rates two columns by the share of their pairs among these trials; higher if in order."""

    def rate(models: list[str], tests: list[str]) -> float:
        count = min(len(models), len(tests))
        rows = positions(models[:count], model_ids), positions(tests[:count], test_ids)
        keys, known = pair_keys(*rows), pair_keys(model, test)
        return float(np.isin(keys, known).mean() + np.array_equal(keys, known[:count]))

    return rate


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
