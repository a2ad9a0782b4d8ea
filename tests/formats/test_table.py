import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorenorm.errors import ScorenormError
from scorenorm.formats.table import numbered_lines, parse_gender, parse_seconds, read_table


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "t.csv"

    def read(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_table(path, ["id", "speaker"], ["gender", "start", "end"])

    return read


@pytest.mark.parametrize(
    "text",
    [
        "id,speaker,start\n001,NA,1.5\n",
        "\ufeffID;Speaker ID;Start (s)\r\n001;NA;1,5\r\n;;\r\n",
        "sep=;\nid;speaker;start\n001;NA;1,5",
        "List of speakers, by id\n\n,,\nutt\tspk_id\tstart_ms\n\n001\tNA\t1500\n",
        "id   speaker  start\r001  NA       0:00:01.5\r",
        '"id" , "speaker" , "start"\n"001" , "NA" , "1,5" \n',
        ",start,speaker,id,notes,\n,1.5,NA,001\n,start,speaker,id,notes,\n# the end\n",
        "| id | speaker | start |\n| 001 | NA | 1.5 |\n",
    ],
)
def test_every_way_of_saving_gives_the_same_row(table, text):
    found = table(text)
    assert [(row.cells["id"], row.cells["speaker"]) for row in found.rows] == [("001", "NA")]
    assert found.seconds("start") == [1.5]
    assert found.seconds("end") == [None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", "is empty"),
        ("Title\nid,voice\n1,a\n", "line 2: no column named `speaker`"),
        ("id,speaker,Speaker\n", "two columns are named `speaker`"),
        ('id,speaker\n"a\nb",c\n1,Smith, J\n', "line 4: 3 cells"),
        ("id speaker gender\n1 f\n", "line 2: 2 cells"),
        ('id,speaker\n1,"a\n2,b\n', "line 2: a quote"),
        ("id;speaker;start\n1;a;1,250\n2;a;3\n", "line 2, `start`.*decimals or thousands"),
        ("id;speaker;start\n1;a;2,5\n2;a;1.250\n", "line 3, `start`.*decimals or thousands"),
        ("id,speaker,start\n1,a,soon\n", "line 2, `start`: 'soon' is no time"),
    ],
)
def test_a_fault_is_located(table, text, message):
    with pytest.raises(ScorenormError, match=message):
        table(text).seconds("start")


def test_another_decimal_comma_settles_a_doubtful_one(table):
    assert table("id;speaker;start;end\n1;a;1,250;2,5\n").seconds("start") == [1.25]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings_get_a_remedy(table, encoding):
    with pytest.raises(ScorenormError, match="Save it as UTF-8"):
        table("id,speaker\n1,é\n", encoding)


CELL = st.text("aé1 ,;\t|\"'\n", min_size=1).map(str.strip).filter(bool)


@given(
    st.lists(st.tuples(CELL, CELL), min_size=1), st.sampled_from(",;\t"), st.sampled_from([0, 1])
)
def test_what_the_csv_module_writes_is_read_back(table, rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("id", "speaker"), *rows])
    assert [(row.cells["id"], row.cells["speaker"]) for row in table(text.getvalue()).rows] == rows


def test_a_quote_before_a_space_inside_a_cell_survives(table):
    assert table('id,speaker\n1,"a ""b"" , c"\n').rows[0].cells["speaker"] == 'a "b" , c'


def test_lines_keep_their_numbers(tmp_path):
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbfone \r\n\r\n two")
    assert list(numbered_lines(tmp_path / "a")) == [(1, "one"), (3, "two")]


def test_genders():
    spellings = ["F", " Female", "MAN", "adult_male", "non-binary", "N/A", ""]
    assert [parse_gender(word, "") for word in spellings] == ["f", "f", "m", "m", "", "", ""]
    with pytest.raises(ScorenormError, match="here: '1' is no gender"):
        parse_gender("1", "here")


@pytest.mark.parametrize("text", ["1,250.5", "1.250,5", "1\xa0250,5", "1'250.5"])
def test_thousands_beside_decimals(text):
    assert parse_seconds(text, "") == 1250.5


def test_times():
    assert [parse_seconds(t, "") for t in ("1e1", "1:02,5", "1:00:01", "2 s")] == [
        10,
        62.5,
        3601,
        2,
    ]


@pytest.mark.parametrize("text", ["", "-1", "-0:30", "nan", "inf", "1:75", "1:2:3:4", "1,2,5"])
def test_what_is_no_time(text):
    with pytest.raises(ScorenormError, match="is no time"):
        parse_seconds(text, "")


@pytest.mark.parametrize("unit", ["(min)", "[Minutes]", "(in hours)", "(samples)", "(frames)"])
def test_a_time_in_another_unit_is_not_taken_for_seconds(table, unit):
    with pytest.raises(ScorenormError, match="Give it in seconds"):
        table(f"id,speaker,Start {unit}\na,b,2\n").seconds("start")


@pytest.mark.parametrize(
    ("unit", "cell"), [("(min:sec)", "1:02"), ("(msecs)", "62000"), ("millis", "62000")]
)
def test_other_spellings_of_known_units_are_read(table, unit, cell):
    assert table(f"id,speaker,Start {unit}\na,b,{cell}\n").seconds("start") == [62]
