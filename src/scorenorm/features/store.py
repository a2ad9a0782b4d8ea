"""The feature frames of a segment or an utterance, built from cached static cepstra."""

import math

import numpy as np

from scorenorm.arrays import Matrix
from scorenorm.corpora.manifest import Utterance, grouped
from scorenorm.features.frames import SILENT_DB, Statics, assemble, sample_count
from scorenorm.protocols.segments import Piece, Segment
from scorenorm.store.artifact import Artifact, ArtifactWriter


def save_statics(out: ArtifactWriter, utterance: Utterance, statics: Statics) -> None:
    out.array(_member(utterance), np.column_stack([statics.cepstra, statics.energy_db]))


def _member(utterance: Utterance) -> str:
    return f"sounds/{utterance.sound}"


class FeatureStore:
    """Reads one corpus's feature shards, one utterance at a time."""

    def __init__(self, shards: list[Artifact]) -> None:
        self._shards = shards
        self._settings, rate = shards[0].json("settings"), shards[0].json("rate")
        self.hop_seconds: float = sample_count(self._settings["hop_ms"], rate) / rate
        self.window_seconds: float = sample_count(self._settings["window_ms"], rate) / rate
        self._last: tuple[str, Matrix] | None = None  # successive tests often share an utterance

    def utterance(self, utterance: Utterance) -> Matrix:
        """Every frame: frame i starts i * hop_seconds after `utterance.start`."""
        row = self._row(utterance)
        return self._assemble([Statics(row[:, :-1], row[:, -1])], silence_db=None)

    def speech(self, segment: Segment) -> Matrix:
        """The frames that are not silence; at least one.

        Level and channel vary by session, so each session has its own threshold and mean.
        """
        by_session = grouped(segment.pieces, lambda piece: piece.utterance.session)
        sessions = [list(map(self._cut, pieces)) for pieces in by_session.values()]
        audible = [cuts for cuts in sessions if any(c.energy_db.max() > SILENT_DB for c in cuts)]
        silence_db = self._settings["silence_db"]
        return np.concatenate([self._assemble(cuts, silence_db) for cuts in audible or sessions])

    def silent_utterances(self, segment: Segment) -> list[str]:
        rows = dict.fromkeys(piece.utterance for piece in segment.pieces)
        return [row.id for row in rows if self._row(row)[:, -1].max() <= SILENT_DB]

    def _assemble(self, pieces: list[Statics], silence_db: float | None) -> Matrix:
        kind, subtract_mean = self._settings["type"], self._settings["subtract_mean"]
        return assemble(pieces, kind, subtract_mean=subtract_mean, silence_db=silence_db)

    def _cut(self, piece: Piece) -> Statics:
        """The frames whose centres lie in the piece, or else the nearest one."""
        row = self._row(piece.utterance)
        first_centre = piece.utterance.start + self.window_seconds / 2
        first, stop = (
            math.ceil(round((time - first_centre) / self.hop_seconds, 6))
            for time in (piece.start, piece.end)
        )
        first = min(max(first, 0), len(row) - 1)
        cut = row[first : max(stop, first + 1)].copy()  # a view would keep the whole row alive
        return Statics(cut[:, :-1], cut[:, -1])

    def _row(self, utterance: Utterance) -> Matrix:
        name = _member(utterance)
        if self._last is None or self._last[0] != name:
            holders = [shard for shard in self._shards if name in shard]
            assert holders, f"the features of {utterance.id} were not planned"
            self._last = name, holders[0].array(name)
        return self._last[1]
