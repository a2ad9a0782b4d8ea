import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from scorenorm.report.markup import Table, latex, markdown

NAMES = [
    "$x_1$",
    "<script>",
    "a b; c",
    "[1]",
    "*a*",
    r"\input{x}",
    "50%&#^~|",
    "a--b",
    "`é`",
    "_a_",
]


def table_of(names, heading="Name"):
    return Table("Title", "Caption.", pd.DataFrame({heading: names}), [False])


@given(st.lists(st.text("a1_*`\\[]()<>|&;~!$#é", min_size=1, max_size=8), min_size=1, max_size=5))
@example(NAMES)
def test_markdown_renders_names_as_they_are(names):
    html = MarkdownIt().enable(["table", "strikethrough"]).render(markdown(table_of(names)))
    cells = ElementTree.fromstring(f"<page>{html}</page>").iter("td")
    assert [(cell.text, len(cell)) for cell in cells] == [(name, 0) for name in names]


def test_markdown_keeps_a_method_name_readable():
    assert "| tnorm_phone |" in markdown(table_of(["tnorm_phone"]))


def test_latex_escapes_by_hand():
    text = latex(table_of(["$x_1$", r"\input{x}", "[1]", "a--b", "-1.5 ± 2"]))
    for row in (r"\$x\_1\$", r"\textbackslash{}input\{x\}", "{[}1{]}", "a-{}-b", r"-1.5 $\pm$ 2"):
        assert f"\n{row} \\\\\n" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_latex_compiles_without_packages(tmp_path):
    table = table_of(NAMES, "a\n[b]")._replace(caption="† " + " ".join(NAMES))
    source = rf"\documentclass{{article}}\begin{{document}}{latex(table)}\end{{document}}"
    (tmp_path / "table.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "table.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
