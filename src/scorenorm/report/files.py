"""Every table of a results folder, by its path there."""

from collections.abc import Iterator, Sequence
from typing import Any, get_args, get_type_hints

from scorenorm.evaluation.tables import Conclusion
from scorenorm.formats.csv_text import csv_bytes
from scorenorm.report.markup import latex, markdown
from scorenorm.report.page import Chapter
from scorenorm.report.paper_tables import methods_table, prompted_tables
from scorenorm.store.names import file_name


def table_files(chapters: Sequence[Chapter]) -> Iterator[tuple[str, bytes]]:
    experiments = [chapter.findings for chapter in chapters]
    for name, records in get_type_hints(Conclusion).items():
        columns = list(get_args(records)[0].__annotations__)
        tables: list[Any] = [findings.tables.get(name) for findings in experiments]
        rows = (
            [_cell(record[column], column) for column in columns]
            for table in tables
            for record in table
        )
        yield f"{name}.csv", csv_bytes(columns, rows)
    notes = ([chapter.findings.name, *note] for chapter in chapters for note in chapter.notes)
    yield "left_out.csv", csv_bytes(["experiment", "kind", "name", "reason"], notes)
    printable = {"methods": methods_table(experiments)}
    for findings in experiments:
        for name, table in prompted_tables(findings).items():
            printable[f"{file_name(findings.name)}.{name}"] = table
    for name, table in printable.items():
        yield f"tables/{name}.md", markdown(table).encode()
        yield f"tables/{name}.tex", latex(table).encode()


def _cell(value: object, column: str) -> object:
    """The last digits differ between processors. A threshold keeps them, as they decide ties."""
    if isinstance(value, float) and column != "threshold":
        return round(value, 10) + 0.0  # no negative zero
    return " ".join(map(str, value)) if isinstance(value, list) else value
