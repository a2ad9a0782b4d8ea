"""One run's trials and every method's scores on them, read one row at a time."""

from functools import cached_property
from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.calibration.fusion import Fusion
from scorenorm.evaluation.pairs import CLEAN, ConditionPairs, Pair
from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.norms.normalised import Normalised
from scorenorm.norms.stack import load_fusion
from scorenorm.protocols.trials import Trials
from scorenorm.scores import Decisions
from scorenorm.store.artifact import Artifact


class Candidate(NamedTuple):
    """A method at one cohort size: a row of eer.csv."""

    method: str
    size: int | None

    def __str__(self) -> str:
        return self.method if self.size is None else f"{self.method} (K = {self.size})"

    @property
    def columns(self) -> dict[str, Any]:
        return {"method": self.method, "cohort_size": self.size}


BASELINE = Candidate("none", None)


def fusion_name(size: int | None) -> str:
    """Under which a fitted method's artifact stores its fit on all speakers."""
    return "fusion" if size is None else f"fusion/{size}"


class RunArtifacts(TypedDict):
    protocol: Artifact
    raw: Artifact
    methods: dict[str, Artifact]
    quality: NotRequired[Artifact | None]  # only fitting needs it
    stressed: NotRequired[dict[str, dict[str, "RunArtifacts"]]]  # by enrolment, then test condition


class ScoredRun:
    def __init__(
        self,
        protocol: Artifact,
        raw: Artifact,
        methods: dict[str, Artifact],
        quality: Artifact | None = None,
        stressed: dict[str, dict[str, RunArtifacts]] | None = None,
    ) -> None:
        self.raw, self.quality, self._stressed = raw, quality, stressed or {}
        sources = filter(None, (protocol, raw, *methods.values(), quality))
        self.notes = [note for each in sources for note in each.notes]
        self.trials, self.decisions = Trials.load(protocol), Decisions.load(raw)
        self.methods = {name: Normalised(each, name) for name, each in methods.items()}
        self._artifacts = methods
        listed = [Candidate(name, k) for name, each in self.methods.items() for k in each.sizes]
        self.rows = listed if "none" in methods else [BASELINE, *listed]
        self.unfitted = next(
            (each.json("unfitted") for each in methods.values() if "unfitted" in each), ""
        )

    @cached_property
    def speakers(self) -> TrialSpeakers:
        sides = self.trials.models.speakers, self.trials.tests.speakers
        return TrialSpeakers.of_sides(*sides, self.decisions.model, self.decisions.test)

    def scores(self, method: str, size: int | None) -> Vector:
        """`none` is always at hand, as the baseline."""
        if method == "none" and method not in self.methods:
            return self.decisions.score
        return self.methods[method].scores(size)

    def scores_in_pairs(self, row: Candidate) -> Vector:
        """Its own scores and then its stressed runs', as `ConditionPairs` numbers the trials."""
        scores = [each.scores(*row) for each in self.parts]
        return np.concatenate(scores) if self.stressed else scores[0]

    @cached_property
    def stressed(self) -> dict[Pair, "ScoredRun"]:
        """The same run in each pair of simulated conditions."""
        return {
            (enrol, test): ScoredRun(**self._stressed[enrol][test])
            for enrol in sorted(self._stressed, key=lambda name: (name != CLEAN, name))
            for test in sorted(self._stressed[enrol])
        }

    @property
    def parts(self) -> list["ScoredRun"]:
        return [self, *self.stressed.values()]

    @cached_property
    def pairs(self) -> ConditionPairs | None:
        """None where nothing is known about conditions."""
        stressed = {pair: each.decisions for pair, each in self.stressed.items()}
        return ConditionPairs.of(self.trials, self.decisions, stressed)

    @property
    def fuses_systems(self) -> bool:
        """Then even the baseline is fitted, and the raw scores only say who won."""
        return "none" in self.methods and bool(self.fusion(BASELINE) or BASELINE not in self.rows)

    def is_constant(self, row: Candidate) -> bool:
        scores = self.scores(*row)
        return bool(scores.min() == scores.max())

    def fusion(self, row: Candidate) -> Fusion | None:
        """A fitted method's weights, learnt on all speakers of this run or of its tuning run."""
        artifact, name = self._artifacts.get(row.method), fusion_name(row.size)
        return load_fusion(artifact, name) if artifact and f"{name}/inputs" in artifact else None

    def training_scores(self, row: Candidate, source: "ScoredRun") -> Vector:
        """The row's scores on `source`, this run or its tuning run, as a service gives them."""
        if self.fusion(row) is None:
            return source.scores(*row)
        return self._artifacts[row.method].array(f"{fusion_name(row.size)}/training_scores")
