"""Segments: the speech of one model, test or world speaker, and how it is stored."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from scorenorm.audio.conditions import Sound
from scorenorm.corpora.manifest import PhoneLabel, Utterance
from scorenorm.formats.cells import number_in
from scorenorm.store.artifact import Artifact, ArtifactWriter


class Piece(NamedTuple):
    """An utterance or a part of it, in seconds from the start of the file."""

    utterance: Utterance
    start: float
    end: float

    def part(self, start: float, end: float) -> "Piece":
        return Piece(self.utterance, start, end)


class Segment(NamedTuple):
    """All the speech of one test, one model or one world speaker."""

    id: str
    pieces: tuple[Piece, ...]

    @classmethod
    def of(cls, name: str, utterances: Iterable[Utterance]) -> "Segment":
        return cls(name, tuple(Piece(whole, whole.start, whole.end) for whole in utterances))

    @property
    def speaker(self) -> str:
        return self.pieces[0].utterance.speaker

    @property
    def gender(self) -> str:
        return self.pieces[0].utterance.gender

    @property
    def seconds(self) -> float:
        return sum(piece.end - piece.start for piece in self.pieces)

    @property
    def condition(self) -> str:
        return _commonest([piece.utterance.condition for piece in self.pieces], self._spans)

    def column(self, heading: str) -> str:
        """A manifest column's value."""
        cells = [dict(piece.utterance.columns).get(heading, "") for piece in self.pieces]
        return joined_cell(cells, self._spans)

    @property
    def _spans(self) -> list[float]:
        return [piece.end - piece.start for piece in self.pieces]


def joined_cell(cells: Sequence[str], seconds: Sequence[float]) -> str:
    """Of several utterances' cells: the mean of their numbers over time, or else the commonest."""
    if len(set(cells)) > 1 and all(map(math.isfinite, numbers := [*map(number_in, cells)])):
        return str(fmean(numbers, seconds))
    return _commonest(cells, seconds)


def _commonest(values: Sequence[str], seconds: Sequence[float]) -> str:
    """The value that covers most of the time."""
    totals: dict[str, float] = {}
    for value, span in zip(values, seconds, strict=True):
        totals[value] = totals.get(value, 0) + span
    return max(totals, key=totals.__getitem__)


def utterance_from_json(fields: list[Any]) -> Utterance:
    row = Utterance(*fields)
    phones = tuple(PhoneLabel(*label) for label in row.phones)
    columns = tuple((name, value) for name, value in row.columns)
    sounds = tuple(tuple(Sound(*each) for each in step) for step in row.sounds)
    return row._replace(phones=phones, columns=columns, sounds=sounds)


def load_utterances(manifest: Artifact) -> list[Utterance]:
    return [utterance_from_json(fields) for fields in manifest.json("utterances")]


def save_segments(out: ArtifactWriter, role: str, segments: Sequence[Segment]) -> None:
    out.json(f"segments/{role}", segments)


def load_segments(artifact: Artifact, role: str) -> list[Segment]:
    """The segments of one role in their stored order; none if the artifact lacks the role."""
    if f"segments/{role}" not in artifact:
        return []
    return [
        Segment(name, tuple(Piece(utterance_from_json(row), *span) for row, *span in pieces))
        for name, pieces in artifact.json(f"segments/{role}")
    ]
