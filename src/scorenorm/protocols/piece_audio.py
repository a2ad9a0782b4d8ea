"""The samples of pieces of a corpus, with each file decoded once."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from scorenorm.audio.blocks import Samples
from scorenorm.audio.recording import read_together
from scorenorm.corpora.manifest import grouped, require_as_surveyed
from scorenorm.corpora.recordings import recording_of
from scorenorm.protocols.segments import Piece


def joined_samples(
    groups: Sequence[Sequence[Piece]], rate: int, run: Callable[..., Iterable[Any]] = map
) -> list[Samples]:
    """Each group's pieces, one after another. `run` maps a function over the files."""

    def read(own: list[Piece]) -> dict[Piece, Samples]:
        wanted = [(recording_of(row).part(start, end), rate) for row, start, end in own]
        samples = {own[index]: excerpt.samples for index, excerpt in read_together(wanted)}
        require_as_surveyed(own[0].utterance)
        return samples

    files = grouped((piece for own in groups for piece in own), lambda p: p.utterance.path)
    found = {piece: each for own in run(read, files.values()) for piece, each in own.items()}
    return [np.concatenate([found[piece] for piece in own]) for own in groups]
