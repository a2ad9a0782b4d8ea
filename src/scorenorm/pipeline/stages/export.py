"""One row's scores as text, to be published under the name that was asked for."""

from typing import Any

from scorenorm.evaluation.score_lines import score_lines
from scorenorm.evaluation.stored_results import StoredRun
from scorenorm.store.artifact import ArtifactWriter
from scorenorm.store.jobs import map_inputs


def export(
    out: ArtifactWriter, *, run: dict[str, Any], method: str, size: int | None, path: str
) -> None:
    store = out.path.parents[1]
    entry = map_inputs(lambda artifact: str(artifact.path.relative_to(store)), run)
    _, lines = score_lines(StoredRun(store.parent, entry), method, size)
    out.file(f"files/{path}", "".join(lines).encode())
