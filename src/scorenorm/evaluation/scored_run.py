"""One run's trials and every method's scores on them, read one row at a time."""

from typing import TypedDict

from scorenorm.arrays import Vector
from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.norms.normalised import Normalised
from scorenorm.protocols.trials import Trials
from scorenorm.scores import Decisions
from scorenorm.store.artifact import Artifact

FUSED = "fused"


class RunArtifacts(TypedDict):
    protocol: Artifact
    raw: Artifact
    methods: dict[str, Artifact]


class ScoredRun:
    def __init__(self, protocol: Artifact, raw: Artifact, methods: dict[str, Artifact]) -> None:
        self.raw = raw
        self.notes = [note for each in (protocol, raw, *methods.values()) for note in each.notes]
        self.trials, self.decisions = Trials.load(protocol), Decisions.load(raw)
        self.speakers = TrialSpeakers.of_sides(
            self.trials.models.speakers,
            self.trials.tests.speakers,
            self.decisions.model,
            self.decisions.test,
        )
        self.methods = {name: Normalised(each) for name, each in methods.items()}
        self.unfitted = next(
            (each.json("unfitted") for each in methods.values() if "unfitted" in each), ""
        )

    def scores(self, method: str, size: int | None) -> Vector:
        """`none` is always at hand, as the baseline."""
        if method == "none" and method not in self.methods:
            return self.decisions.score
        return self.methods[method].scores(size)
