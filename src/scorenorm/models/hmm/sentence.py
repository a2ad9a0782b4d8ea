"""A sentence model: one pronunciation per word, with optional silence around every word."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix
from scorenorm.corpora.lexicon import SILENCE, STATES_PER_PHONE
from scorenorm.models.hmm.phones import FIRST_STATE, SPEECH_STATES

PAUSE = 0.5  # the probability of each optional silence


@dataclass(frozen=True)
class Sentence:
    """A chain of positions, each an occurrence of a state."""

    states: Indices  # (positions,)
    distinct: Indices  # the states that occur, each once
    rows: Indices  # (positions,) into `distinct`

    @classmethod
    def of(cls, words: Sequence[Sequence[str]]) -> "Sentence":
        phones = [SILENCE, *(phone for word in words for phone in (*word, SILENCE))]
        firsts = [FIRST_STATE[phone] for phone in phones]
        states = np.add.outer(firsts, np.arange(STATES_PER_PHONE)).ravel()
        return cls(states, *np.unique(states, return_inverse=True))

    @property
    def speech(self) -> Mask:
        return self.states < SPEECH_STATES

    @property
    def min_frames(self) -> int:
        return int(np.count_nonzero(self.speech))

    def transitions(self, stay: Matrix) -> Matrix:
        """The log probabilities of entering each position, for (models, states) self-loops.

        Returns (models, positions, 3): from itself, from the position before, and from the
        word before, past a silence. The first position is entered from the start state.
        """
        loops = stay[:, self.states]
        leave = np.log1p(-loops)
        pauses = np.flatnonzero(self.states == FIRST_STATE[SILENCE])
        arcs = np.full((*loops.shape, 3), -np.inf)
        arcs[:, :, 0] = np.log(loops)
        arcs[:, 0, 1] = 0
        arcs[:, 1:, 1] = leave[:, :-1]
        arcs[:, pauses[:-1] + STATES_PER_PHONE, 2] = arcs[:, pauses[:-1], 1] + np.log1p(-PAUSE)
        arcs[:, pauses, 1] += np.log(PAUSE)
        return arcs
