"""What an HMM system stores: each state's score sum and frame count, by test and model."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix
from scorenorm.store.artifact import Artifact, ArtifactWriter


class StateScores(NamedTuple):
    """One utterance under several models, each on its own Viterbi alignment.

    Both arrays are (models, states + 1). Row 0 is the speaker-independent model. The columns are
    the sentence's speech states in order, and last all its silence.
    """

    sums: Matrix
    frames: Matrix

    @classmethod
    def of(cls, sums: Matrix, frames: Matrix, speech: Mask) -> "StateScores":
        """From (models, positions) arrays, in which each pause still has its own positions."""
        return cls(
            *(np.column_stack([v[:, speech], v[:, ~speech].sum(axis=1)]) for v in (sums, frames))
        )

    def save(self, out: ArtifactWriter, test: int) -> None:
        """After row 0 come the cohort in its order, and the test's trials in theirs."""
        out.array(f"states/{test}", np.array(self, dtype=np.float32))

    @classmethod
    def load(cls, artifact: Artifact, test: int) -> "StateScores":
        return cls(*artifact.array(f"states/{test}").astype(np.float64))


def trials_by_test(tests: Indices) -> Iterator[tuple[int, Indices]]:
    """Each test, with the positions of its trials in rising order."""
    order = np.argsort(tests, kind="stable")
    distinct, starts = np.unique(tests[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=True)
