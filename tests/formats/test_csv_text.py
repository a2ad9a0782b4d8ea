import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorenorm.formats.csv_frames import csv_bytes
from scorenorm.formats.csv_text import cell_text


def written(columns, rows):
    return csv_bytes(pd.DataFrame(rows, columns=columns))


def read(content):
    return list(csv.reader(io.StringIO(content.decode(), newline="")))


def test_numbers_ordinary_ids_and_blanks_are_untouched():
    rows = [["id10270/x-6/1.wav", -1.5, None], ["O'Neil", "-2e-3", "说话人"], ["'tis", 7, "a,b"]]
    assert written(["a", "b", "c"], rows).decode() == (
        "a,b,c\nid10270/x-6/1.wav,-1.5,\nO'Neil,-2e-3,说话人\n'tis,7,\"a,b\"\n"
    )


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+1", "@SUM(A1)", "\t=1", " =1", "-inf"])
def test_formulas_become_text_in_header_and_body(text):
    assert read(written([text], [[text]])) == [["'" + text]] * 2


def test_a_carriage_return_starts_no_new_row():
    assert len(read(written(["a"], [["x\r=1+1"]]))) == 2


def test_names_that_look_like_blanks_or_numbers_and_whole_numbers_keep_their_spelling():
    frame = pd.DataFrame({"name": ["NA", "007", ""], "k": [5, None, 7], "b": [True, None, False]})
    assert csv_bytes(frame.convert_dtypes()) == b"name,k,b\nNA,5,True\n007,,\n,7,False\n"


@given(st.lists(st.text("'=+-@ \n\",1.ea", max_size=6), min_size=2, max_size=20))
def test_cell_text_undoes_the_guard(cells):
    assert [cell_text(cell) for (cell,) in read(written(["a"], cells))[1:]] == cells
