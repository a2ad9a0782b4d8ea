"""A fixed split into roles, from the manifest or from an earlier run's protocol.csv."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scorenorm.corpora.manifest import ROLES, Utterance, grouped
from scorenorm.errors import ScorenormError, a_few, likely_meant, warn
from scorenorm.formats.csv_text import cell_text
from scorenorm.formats.table import parse_seconds, read_table
from scorenorm.protocols.segments import Piece
from scorenorm.protocols.speech import TOLERANCE, whole

ByRole = dict[str, list[Piece]]


class Split(NamedTuple):
    path: str
    variant: str
    repeat: int | None  # None takes every repeat


def manifest_roles(utterances: Sequence[Utterance]) -> ByRole:
    """Rows without a role are under the blank key."""
    return grouped(whole(utterances), lambda piece: piece.utterance.role)


def speaker_roles(utterances: Sequence[Utterance]) -> dict[str, set[str]]:
    """Each speaker's roles. A speaker belongs to the world, the cohort or the evaluation alone."""
    roles = {
        speaker: {row.role for row in rows} - {""}
        for speaker, rows in grouped(utterances, lambda row: row.speaker).items()
    }
    for speaker, own in roles.items():
        parts = sorted({"evaluation" if role in ("enrol", "test") else role for role in own})
        if len(parts) > 1:
            raise ScorenormError(
                f"speaker {speaker!r} would be in both the {parts[0]} and the {parts[1]}. Give "
                "them the role `world`, or `cohort`, or else `enrol` and `test`."
            )
    return roles


def split_roles(split: Split, utterances: Sequence[Utterance], roles: Sequence[str]) -> ByRole:
    """The pieces that a protocol.csv gives one of `roles`, found by their utterances' ids."""
    columns = ("role", "utterance", "start", "end")
    table = read_table(Path(split.path), columns, ("variant", "repeat"), synonyms={})
    rows = table.rows
    choices = {"variant": split.variant}
    choices |= {} if split.repeat is None else {"repeat": str(split.repeat)}
    for column, wanted in choices.items():
        present = {row.cells[column] for row in rows}
        if wanted in present:
            rows = [row for row in rows if row.cells[column] == wanted]
        elif len(present) > 1:
            raise ScorenormError(
                f"{split.path}: the column `{column}` has {a_few(sorted(present))}, but not "
                f"{wanted!r}. Keep the rows of one of them."
            )
        elif column == "repeat" and split.repeat:
            warn(f"{split.path} holds one draw, so repeats differ only by drawing within it.")
    known = {row.id: row for row in utterances}
    given: ByRole = {}
    for line, cells, _ in rows:
        place, role = f"{split.path}:{line}", cells["role"].lower()
        if role not in ROLES:
            raise ScorenormError(f"{place}: {role!r} is not a role. {likely_meant(role, ROLES)}")
        if role not in roles:
            continue
        name = cell_text(cells["utterance"])
        start, end = (parse_seconds(cells[column], place) for column in ("start", "end"))
        row = known.get(name)
        if row is None or not row.start - TOLERANCE <= start < end <= row.end + TOLERANCE:
            raise ScorenormError(
                f"{place}: the corpus has no utterance {name!r} that covers {start:g} to {end:g} "
                "s. Use the corpus that this file came from, or remove `split`."
            )
        start, end = (_snapped(time, row) for time in (start, end))
        given.setdefault(role, []).append(Piece(row, start, end))
    return {role: _joined(pieces) for role, pieces in given.items()}


def _snapped(time: float, row: Utterance) -> float:
    """Undo the table's rounding at an utterance's ends."""
    return next((edge for edge in (row.start, row.end) if abs(time - edge) <= TOLERANCE), time)


def _joined(pieces: Sequence[Piece]) -> list[Piece]:
    """Rejoin adjacent test segments, so that another `segment_seconds` can cut them again."""
    joined: list[Piece] = []
    for piece in sorted(pieces):
        last = joined[-1] if joined else None
        if last and last.utterance == piece.utterance and piece.start <= last.end + TOLERANCE:
            joined[-1] = last._replace(end=max(last.end, piece.end))
        else:
            joined.append(piece)
    return joined
