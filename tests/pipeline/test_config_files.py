"""A config file gives settings, or an error of ours that names the file."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorenorm.errors import ScorenormError
from scorenorm.pipeline.config.check import check_config
from scorenorm.pipeline.config.files import read_config_file
from scorenorm.pipeline.workflow.bundled import DEMO

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nresults: 2024-13-45", ":2: not valid YAML: a date, number"),
        ("seed: !!int x", ":1: not valid YAML: a date, number"),
        ("seed: !!bool x", ":1: not valid YAML"),
        ("seed: !!timestamp x", ":1: not valid YAML"),
        ("seed: !!float ''", ":1: not valid YAML"),
        ("seed: 0x_", ":1: not valid YAML"),
        pytest.param("seed: " + "9" * 5000, ":1: not valid YAML", id="digits"),
        ('results: "\\UFFFFFFFF"', "not valid YAML"),
        ('seed: 1\nresults: "runs\\01"', ":2: not valid YAML: .* null character"),
        ("? [a]\n: 1", ":1: not valid YAML"),
        ("corpora: &a {b: *a}", ":1: .* alias that repeats itself"),
        pytest.param(LAUGHS, "alias that repeats itself", id="aliases"),
        pytest.param("seed: " + "[" * 150 + "]" * 150, "nested too deeply", id="depth"),
    ],
)
def test_malformed_yaml_is_named(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(ScorenormError, match=rf"c\.yaml.*{message}"):
        read_config_file(tmp_path / "c.yaml")


def test_a_byte_order_mark_is_read_and_utf_16_is_named(tmp_path):
    (tmp_path / "c.yaml").write_text("seed: 1", "utf-8-sig")
    assert read_config_file(tmp_path / "c.yaml") == {"seed": 1}
    (tmp_path / "c.yaml").write_text("seed: 1", "utf-16")
    with pytest.raises(ScorenormError, match="Save it as UTF-8"):
        read_config_file(tmp_path / "c.yaml")


WORDS = "\n".join(line.partition("#")[0] for line in DEMO.read_text().splitlines()).split(" ")
ODD = [
    *("[]", "{}", "[[1]]", "[{a: 1}]", "{1: 2}", "{a: [1]}", "~", "[~]", "true", "-1", ".nan"),
    *(".inf", "1e999", "2024-01-01", "!!set {a}", "!!binary aGk=", "!!omap [a: 1]", "=", "*x"),
    *("&x", "<<:", "?", "-", "''", '"\\0"', '"\\ud800"', "9" * 400),
]


@settings(max_examples=100)
@given(
    st.sampled_from([row for row, word in enumerate(WORDS) if word.strip()]), st.sampled_from(ODD)
)
def test_an_odd_word_in_the_demo_gives_no_traceback(tmp_path_factory, row, word):
    ending = WORDS[row][len(WORDS[row].rstrip(":,]}\n")) :]
    path = tmp_path_factory.getbasetemp() / "odd.yaml"
    path.write_text(" ".join([*WORDS[:row], word + ending, *WORDS[row + 1 :]]))
    try:
        assert check_config(read_config_file(path)).experiments
    except ScorenormError as error:
        assert str(error)
