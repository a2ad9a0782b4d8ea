"""Reads the plain lines of a large list straight into arrays, with no string per cell.

Making and hashing those strings is most of the cost of `blocks.split_block` and its callers. They
still get every block that is not plain, so they alone decide what is an error.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Vector

Bytes = NDArray[np.uint8]
Words = NDArray[np.int64]  # (cells, words): each cell's bytes, padded with zeros

_LONGEST_CELL = 128  # every known cell takes as many bytes as its column's longest
_EXACT_DIGITS = 15  # these and their power of ten are exact floats, so one division rounds right
_POWERS_OF_TEN = np.array([float(10**n) for n in range(_EXACT_DIGITS + 1)])
_MIXER = 0x2545F4914F6CDD1D  # odd, with well-spread bits
_TAB, _LINE_END, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"


class Cells(NamedTuple):
    """Where one column's cells lie in a block."""

    text: str
    data: Bytes
    starts: Indices
    ends: Indices

    def strings(self, rows: Indices) -> list[str]:
        spans = zip(self.starts[rows].tolist(), self.ends[rows].tolist(), strict=True)
        return [self.text[start:end] for start, end in spans]

    def numbers(self) -> Vector:
        """What `float` gives for each cell. Like it, raises ValueError."""
        values: Vector = _decimals(self.data, self.starts, self.ends)
        if len(others := np.isnan(values).nonzero()[0]):
            values[others] = list(map(float, self.strings(others)))
        return values


def plain_columns(text: str, separator: str | None, width: int) -> list[Cells] | None:
    """The columns, if every line has `width` unquoted ASCII cells with one separator between."""
    if not text.isascii() or '"' in text or "#" in text or not text.endswith("\n"):
        return None
    data = np.frombuffer(text.encode() + bytes(8), np.uint8)  # a word may reach past the end
    is_gap = data[:-8] <= _SPACE
    if separator:
        is_gap |= data[:-8] == ord(separator)
    between = (ord(separator),) * 2 if separator else (_SPACE, _TAB)
    starts, ends, plain = _spans(data, is_gap.nonzero()[0], width, between)
    return [Cells(text, data, *span) for span in zip(starts, ends, strict=True)] if plain else None


class Encoder:
    """Gives each cell its code in `index`, which is asked only about new cells, in their order."""

    def __init__(self, index: dict[str, int], dtype: type[np.integer]) -> None:
        self._index, self._dtype = index, dtype
        # A hash table whose row is a cell's words, then its code. An empty row starts with 0.
        self._table = np.zeros((1, 2), np.int64)

    def __call__(self, cells: Cells) -> Indices:
        """Raises KeyError as `index` does."""
        keys = _words(cells.data, cells.starts, cells.ends, self._table.shape[1] - 1)
        room = 2 * (len(self._index) + len(keys))
        if room > len(self._table) or keys.shape[1] >= self._table.shape[1]:
            self._rebuild(1 << room.bit_length(), keys.shape[1])
        places, new = _enter(self._table, keys)
        if len(new):
            try:
                self._table[places[new], -1] = [self._index[cell] for cell in cells.strings(new)]
            except KeyError:
                self._table[places[new]] = 0
                raise
        return self._table[:, -1][places].astype(self._dtype)

    def _rebuild(self, rows: int, words: int) -> None:
        known = self._table[self._table[:, 0] != 0]
        keys = np.pad(known[:, :-1], ((0, 0), (0, words + 1 - known.shape[1])))
        self._table = np.zeros((rows, words + 1), np.int64)
        self._table[_enter(self._table, keys)[0], -1] = known[:, -1]


@numba.njit(cache=True)
def _spans(
    data: Bytes, gaps: Indices, width: int, between: tuple[int, int]
) -> tuple[Indices, Indices, bool]:
    """The cells' starts and ends, as (columns, lines), and whether the block is plain."""
    lines = len(gaps) // width
    starts, ends = np.empty((width, lines), np.int64), np.empty((width, lines), np.int64)
    plain, start = lines * width == len(gaps), 0
    for line in range(lines):
        for column in range(width):
            end = gaps[line * width + column]
            if column == width - 1:
                plain &= data[end] == _LINE_END
            else:
                plain &= (data[end] == between[0]) | (data[end] == between[1])
            plain &= 0 < end - start <= _LONGEST_CELL
            starts[column, line], ends[column, line], start = start, end, end + 1
    return starts, ends, plain


@numba.njit(cache=True)
def _words(data: Bytes, starts: Indices, ends: Indices, count: int) -> Words:
    """`count` words per cell, or as many as the longest needs."""
    for row in range(len(starts)):
        count = max(count, (ends[row] - starts[row] + 7) // 8)
    words = np.zeros((len(starts), count), np.int64)
    for row in range(len(starts)):
        for column, start in enumerate(range(starts[row], ends[row], 8)):
            word = np.uint64(0)
            for byte in range(8):  # with unsigned indices, this compiles to one load
                word |= np.uint64(data[np.uint64(start) + np.uint64(byte)]) << np.uint64(8 * byte)
            excess = np.uint64(8 * max(start + 8 - ends[row], 0))
            words[row, column] = word << excess >> excess
    return words


@numba.njit(cache=True)
def _enter(table: Words, keys: Words) -> tuple[Indices, Indices]:
    """Each key's row of the table, and the keys that had to be added to it."""
    last, places = len(table) - 1, np.empty(len(keys), np.int64)
    for key in range(len(keys)):
        mixed = 0
        for word in range(keys.shape[1]):
            mixed = (mixed ^ keys[key, word]) * _MIXER
            mixed ^= mixed >> 32
        places[key] = mixed * _MIXER >> 32 & last
    # Only to prefetch: with no branch in this loop, the processor fetches many rows at once.
    new = np.empty(len(keys), np.bool_)
    for key in range(len(keys)):
        new[key] = table[places[key], 0] | table[places[key], -1] == 0
    for key in range(len(keys)):
        place = places[key]
        while table[place, 0]:
            differences = 0
            for word in range(keys.shape[1]):
                differences |= table[place, word] ^ keys[key, word]
            if not differences:
                break
            place = (place + 1) & last
        places[key], new[key] = place, not table[place, 0]
        if new[key]:
            for word in range(keys.shape[1]):
                table[place, word] = keys[key, word]
    return places, new.nonzero()[0]


@numba.njit(cache=True)
def _decimals(data: Bytes, starts: Indices, ends: Indices) -> Vector:
    """The value of each cell such as -12.345, and NaN for any other."""
    values = np.full(len(starts), np.nan)
    for row in range(len(starts)):
        negative = data[starts[row]] == _MINUS
        whole, digits, point = 0, 0, -1
        for at in range(starts[row] + negative, ends[row]):
            if data[at] == _POINT and point < 0:
                point = digits
            elif _ZERO <= data[at] <= _ZERO + 9 and digits < _EXACT_DIGITS:
                whole, digits = 10 * whole + (data[at] - _ZERO), digits + 1
            else:
                digits = 0
                break
        if digits:
            size = whole / _POWERS_OF_TEN[0 if point < 0 else digits - point]
            values[row] = -size if negative else size
    return values
