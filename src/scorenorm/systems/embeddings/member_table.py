"""What is known of each member of a cohort of vectors."""

from collections.abc import Mapping, Sequence
from typing import Any

from scorenorm.formats.speakers import UtteranceInfo
from scorenorm.protocols.trials import Side
from scorenorm.systems.embeddings.groups import Groups, VectorSet


def member_table(
    file: VectorSet,
    members: Groups,
    tables: Sequence[Mapping[str, UtteranceInfo]],
    set_aside: Side | None,
) -> dict[str, list[Any]]:
    """Cells by heading, from the protocol's own cohort or else the first table with the ids.

    A member of several utterances has their total duration, and the cells that they all share.
    Without any description there are only the ids.
    """
    if set_aside:
        side, place = set_aside, {name: row for row, name in enumerate(set_aside.ids)}
        columns: dict[str, Sequence[Any]] = {"speaker": side.speakers, "gender": side.genders}
        seconds = [each or "" for each in side.seconds]
        columns = {**side.columns, **columns, "condition": side.conditions, "duration": seconds}
        kept = {
            name: [cells[place[each]] for each in members.ids] for name, cells in columns.items()
        }
        return kept | {"id": members.ids}
    ids = [file.ids[row] for row in members.rows.tolist()]
    table = next((each for each in tables if all(name in each for name in ids)), None)
    if table is None:
        return {"id": members.ids}
    known = [table[name] for name in ids]
    groups = [known[a : a + n] for a, n in zip(members.starts, members.counts, strict=True)]
    headings = dict.fromkeys(heading for each in known for heading in each.columns)
    return {
        **{h: [_shared({each.columns.get(h, "") for each in g}) for g in groups] for h in headings},
        **{
            field: [_shared({getattr(each, field) for each in group}) for group in groups]
            for field in ("speaker", "gender", "condition")
        },
        "duration": [sum(each.seconds for each in group) or "" for group in groups],
        "id": members.ids,
    }


def _shared(cells: set[str]) -> str:
    return cells.pop() if len(cells) == 1 else ""
