"""A table for readers, and its forms in Markdown and LaTeX."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Cell(NamedTuple):
    text: str  # may hold line breaks
    value: float | None = None  # what a number sorts by
    bold: bool = False


class Column(NamedTuple):
    title: str
    numeric: bool = True


class Table(NamedTuple):
    title: str
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]


# An underscore within a word is no markup, and stays readable.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|$~&]|(?<![^\W_])_|_(?![^\W_])")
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

    rows = [
        [text(column.title) for column in table.columns],
        ["---:" if column.numeric else "---" for column in table.columns],
        *([text(cell.text, cell.bold) for cell in row] for row in table.rows),
    ]
    lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"{lines}\n{text(table.title, True)}. {text(table.caption)}\n"


def latex(table: Table) -> str:
    """A `table` float that needs no package."""

    def text(words: str, bold: bool = False) -> str:
        lines = [re.sub(r"-\{\}(?!-)", "-", line.translate(_LATEX)) for line in words.splitlines()]
        joined = r"\\".join(lines)
        joined = rf"\shortstack[r]{{{joined}}}" if len(lines) > 1 else joined
        return rf"\textbf{{{joined}}}" if bold else joined

    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{text(' '.join(f'{table.title}. {table.caption}'.split()))}}}",
        rf"\begin{{tabular}}{{{''.join('r' if c.numeric else 'l' for c in table.columns)}}}",
        r"\hline",
        " & ".join(text(column.title) for column in table.columns) + r" \\",
        r"\hline",
        *(" & ".join(text(cell.text, cell.bold) for cell in row) + r" \\" for row in table.rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
