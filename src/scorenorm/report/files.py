"""Every table of a results folder, by its path there."""

from collections.abc import Iterator, Sequence

import pandas as pd

from scorenorm.formats.csv_frames import csv_bytes
from scorenorm.report.frames import CONCLUSION_TYPES, list_separator, table_frame
from scorenorm.report.markup import latex, markdown
from scorenorm.report.page import Chapter
from scorenorm.report.paper_tables import methods_table, task_tables
from scorenorm.store.names import file_name


def table_files(chapters: Sequence[Chapter]) -> Iterator[tuple[str, bytes]]:
    experiments = [chapter.findings for chapter in chapters]
    for name in CONCLUSION_TYPES:
        table = pd.concat([findings.tables[name] for findings in experiments], ignore_index=True)
        yield f"{name}.csv", csv_bytes(table.apply(_published, separator=list_separator(name)))
    notes = [[chapter.findings.name, *note] for chapter in chapters for note in chapter.notes]
    yield "left_out.csv", csv_bytes(table_frame("left_out", notes))
    printable = {"methods": methods_table(experiments)}
    for findings in experiments:
        for name, table in task_tables(findings).items():
            printable[f"{file_name(findings.name)}.{name}"] = table
    for name, table in printable.items():
        yield f"tables/{name}.md", markdown(table).encode()
        yield f"tables/{name}.tex", latex(table).encode()


def _published(column: pd.Series, separator: str) -> pd.Series:
    """The last digits differ between processors. A threshold keeps them, as they decide ties."""
    if column.dtype == float and not str(column.name).endswith("threshold"):
        return column.round(10) + 0.0  # no negative zero
    if column.dtype == object:
        return column.map(
            lambda cell: separator.join(map(str, cell)) if isinstance(cell, list) else cell
        )
    return column
