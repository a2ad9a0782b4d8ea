"""The scanner of large files must read exactly what the reader of small ones does."""

import warnings
from collections import defaultdict
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorenorm.errors import ScorenormError
from scorenorm.formats import blocks, pairs
from scorenorm.formats.scanner import Encoder, plain_columns

QUICK = settings(max_examples=150, derandomize=True, deadline=None)
ODD_LINES = [
    "",
    "# a comment",
    '"m1" t1 0.5 target',
    "m1  t1 0.5 target",
    " m1 t1 0.5 target",
    "m1 t1 0.5",
    "m1 t1 0.5 target more",
    "m1 t1 0.5\nm1 t1 0.5 target more",
    "m1 t1 nan target",
    "m1 t1 1e999 target",
    "m1 t1 0.5.1 target",
    "m1 t1 - target",
    "m1 t1 -1.5e-3 Target",
    "m1 t1 \u22120.5 target",
    "m1 t1 0.5 perhaps",
    "only-spoofed t1 0.5 spoof\n" * 30 + "m1 t1 0.5 target",
    "Zo\u00eb t1 0.5 target",
    "m1\u00a0t1 0.5 target",
    "m1\x0bt1 0.5 target",
    "m1\x01t1 0.5 target",
    "m1 t1\0 0.5 target",
    f"{'m' * 300} t1 0.5 target",
]


def column(cells):
    (found,) = plain_columns("".join(f"{cell}\n" for cell in cells), None, 1)
    return found


@QUICK
@given(
    st.lists(
        st.from_regex(r"[-+]?[0-9]{1,9}(\.[0-9]{0,12})?(e-?[0-9])?", fullmatch=True), min_size=1
    )
)
def test_numbers_are_those_of_float_to_the_bit(cells):
    assert column(cells).numbers().tobytes() == np.array(list(map(float, cells))).tobytes()


@QUICK
@given(st.lists(st.lists(st.text("ab/", min_size=1, max_size=20), min_size=1), min_size=1))
def test_codes_follow_first_appearance_across_blocks(parts):
    index, expected = defaultdict(count().__next__), defaultdict(count().__next__)
    encode = Encoder(index, np.int32)
    for cells in parts:
        assert encode(column(cells)).tolist() == [expected[cell] for cell in cells]
    assert list(index) == list(expected)


def test_an_unknown_cell_leaves_the_encoder_usable():
    index = {"yes": 1}
    encode = Encoder(index, np.int8)
    with pytest.raises(KeyError):
        encode(column(["yes", "no"]))
    index["no"] = 0
    assert encode(column(["no", "yes", "no"])).tolist() == [0, 1, 0]


def outcome(path, monkeypatch, scanned_from):
    monkeypatch.setattr(pairs, "SCANNED_FROM_BYTES", scanned_from)
    file = pairs.PairFile(path, columns="model,test,score,label", scored=True)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            arrays = {role: values.tolist() for role, values in file.read_all().items()}
        except ScorenormError as error:
            return str(error)
    said = [str(warning.message) for warning in caught]
    return arrays, list(file.models), list(file.tests), file.spoof_rows, said


@pytest.mark.parametrize("separator", [" ", "\t", ","])
@pytest.mark.parametrize("odd", ODD_LINES, ids=range(len(ODD_LINES)))
def test_any_line_among_plain_ones_gives_the_same_arrays_or_message(
    tmp_path, monkeypatch, odd, separator
):
    rng = np.random.default_rng(0)
    lines = [
        f"m{n % 7 * 10 ** (n // 20)} t{rng.integers(50)} {rng.normal():.{n % 19}f} "
        + ("nontarget" if n % 3 else "target")
        for n in range(300)
    ]
    lines.insert(150, odd)
    (path := tmp_path / "scores").write_text("\n".join(lines).replace(" ", separator) + "\n")
    monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", 400)
    expected = outcome(path, monkeypatch, np.inf)
    split = []
    monkeypatch.setattr(pairs, "split_block", lambda *a: split.append(1) or blocks.split_block(*a))
    assert outcome(path, monkeypatch, 0) == expected
    assert len(split) <= 4  # of about 25 blocks


@pytest.mark.parametrize("gap", ["\t", "\xa0"])
def test_a_gap_within_a_cell_does_not_make_up_for_an_empty_one(tmp_path, gap):
    (path := tmp_path / "scores").write_text(f"x,y,0.1\nx,z,0.2\na{gap}b,,0.5\n", "utf-8")
    with pytest.raises(ScorenormError, match="scores, line 3"):
        pairs.PairFile(path, columns="model,test,score", scored=True).read_all()
