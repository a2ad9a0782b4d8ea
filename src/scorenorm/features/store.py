"""The feature frames of a segment or an utterance, built from cached static cepstra."""

import math

from scorenorm.arrays import Matrix
from scorenorm.corpora.manifest import Utterance, grouped
from scorenorm.features.front_end import FrontEnd, is_unheard
from scorenorm.protocols.segments import Piece, Segment
from scorenorm.store.artifact import Artifact, ArtifactWriter


def save_statics(out: ArtifactWriter, utterance: Utterance, statics: Matrix) -> None:
    out.array(_member(utterance), statics)


def _member(utterance: Utterance) -> str:
    return f"sounds/{utterance.sound}"


class FeatureStore:
    """Reads one corpus's feature shards, one utterance at a time."""

    def __init__(self, shards: list[Artifact]) -> None:
        self._shards = shards
        self.front_end = FrontEnd(shards[0].json("settings"), shards[0].json("rate"))
        self._last: tuple[str, Matrix] | None = None  # successive tests often share an utterance

    def utterance(self, utterance: Utterance) -> Matrix:
        """Every frame: frame i starts i * hop_seconds after `utterance.start`."""
        return self.front_end.frames(self.statics(utterance))

    def speech(self, segment: Segment) -> Matrix:
        return self.front_end.speech(self.sessions(segment))

    def sessions(self, segment: Segment) -> list[list[Matrix]]:
        """The statics of each session's pieces."""
        sessions = grouped(segment.pieces, lambda piece: piece.utterance.session).values()
        return [list(map(self._cut, pieces)) for pieces in sessions]

    def silent_utterances(self, segment: Segment) -> list[str]:
        rows = dict.fromkeys(piece.utterance for piece in segment.pieces)
        return [row.id for row in rows if is_unheard(self.statics(row))]

    def _cut(self, piece: Piece) -> Matrix:
        """The frames whose centres lie in the piece, or else the nearest one."""
        row = self.statics(piece.utterance)
        first_centre = piece.utterance.start + self.front_end.window_seconds / 2
        first, stop = (
            math.ceil(round((time - first_centre) / self.front_end.hop_seconds, 6))
            for time in (piece.start, piece.end)
        )
        first = min(max(first, 0), len(row) - 1)
        return row[first : max(stop, first + 1)].copy()  # a view would keep the whole row alive

    def statics(self, utterance: Utterance) -> Matrix:
        """Every frame's static cepstra, and last its energy."""
        name = _member(utterance)
        if self._last is None or self._last[0] != name:
            holders = [shard for shard in self._shards if name in shard]
            assert holders, f"the features of {utterance.id} were not planned"
            self._last = name, holders[0].array(name)
        return self._last[1]
