"""How much of each model's and test's audio a system heard as speech."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.protocols.trials import Side, Trials
from scorenorm.store.artifact import Artifact, ArtifactWriter


class Heard(NamedTuple):
    """Shares of the audio's length. Zero means too little speech to score."""

    models: Vector
    tests: Vector

    def save(self, out: ArtifactWriter) -> None:
        out.array("heard/models", self.models)
        out.array("heard/tests", self.tests)

    @classmethod
    def load(cls, raws: Sequence[Artifact]) -> Self | None:
        """Of one system's raw scores, or of several together. None if none of them hears audio.

        As in a bundle, the longest duration counts, and every system must hear speech.
        """
        if not (hearing := [raw for raw in raws if "heard/tests" in raw]):
            return None
        sides = (np.array([raw.array(f"heard/{side}") for raw in hearing]) for side in cls._fields)
        return cls(*(shares.max(axis=0) * shares.all(axis=0) for shares in sides))


def as_heard(trials: Trials, *raws: Artifact) -> Trials:
    """With the durations of the speech, which are what a bundle measures."""

    def shortened(side: Side, shares: Vector) -> Side:
        return replace(side, seconds=(np.where(shares > 0, shares, 1) * side.seconds).tolist())

    if (heard := Heard.load(raws)) is None:
        return trials
    models, tests = map(shortened, (trials.models, trials.tests), heard)
    return replace(trials, models=models, tests=tests)
