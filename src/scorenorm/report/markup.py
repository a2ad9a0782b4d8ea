"""A table for readers, and its forms in Markdown and LaTeX."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import pandas as pd


class Table(NamedTuple):
    title: str
    caption: str
    cells: pd.DataFrame  # of text. Headings may hold line breaks
    numeric: list[bool]  # by column: aligned right and sorted as numbers
    bold: Collection[tuple[int, int]] = ()  # rows and columns, by position
    keys: Sequence[str] = ()  # by column: its name in a CSV file


# An underscore within a word is no markup, and stays readable.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|$~&]|(?<![^\W_])_|_(?![^\W_])")
# pandas' own escapes leave out <, >, |, [ and the dashes, which LaTeX would misprint.
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    # Braces stop a ligature, and stop `\\` from taking what starts the next row as its argument.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "-": "-{}",
        "–": "--",
        "±": r"$\pm$",
        "†": r"\dag{}",
    }
)


def markdown(table: Table) -> str:
    def text(words: str, bold: bool = False) -> str:
        escaped = _MARKDOWN.sub(r"\\\g<0>", ", ".join(words.splitlines()))
        return f"**{escaped}**" if bold else escaped

    cells = _marked_up(table, text)
    rule = ["---:" if numeric else "---" for numeric in table.numeric]
    rows = [cells.columns, rule, *cells.to_numpy()]
    lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"{lines}\n{text(table.title, True)}. {text(table.caption)}\n"


def latex(table: Table) -> str:
    """A `table` float that needs no package."""

    def text(words: str, bold: bool = False) -> str:
        lines = [re.sub(r"-\{\}(?!-)", "-", line.translate(_LATEX)) for line in words.splitlines()]
        joined = r"\\".join(lines)
        joined = rf"\shortstack[r]{{{joined}}}" if len(lines) > 1 else joined
        return rf"\textbf{{{joined}}}" if bold else joined

    cells = _marked_up(table, text)
    heading, *rows = (rf"{' & '.join(row)} \\" for row in [cells.columns, *cells.to_numpy()])
    caption = text(" ".join(f"{table.title}. {table.caption}".split()))
    alignment = "".join("r" if numeric else "l" for numeric in table.numeric)
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
    lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", heading, r"\hline", *rows, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", r"\end{table}", ""])


def _marked_up(table: Table, text: Callable[..., str]) -> pd.DataFrame:
    cells = table.cells.map(text).rename(columns=text)
    for place in table.bold:
        cells.iloc[place] = text(table.cells.iloc[place], bold=True)
    return cells
