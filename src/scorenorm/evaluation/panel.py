"""The rows of one system and variant, in one repeat or as the mean of several."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.evaluation.contrast import Contrast, Estimate, against_picked, paired
from scorenorm.evaluation.objective import Objective
from scorenorm.evaluation.scored_run import Candidate, RunArtifacts, ScoredRun
from scorenorm.metrics.summary import UNITS
from scorenorm.store.artifact import Artifact


class RunDescription(TypedDict):
    system: str
    variant: str
    protocol_variant: str
    repeat: int
    system_settings: dict[str, Any]
    protocol_settings: dict[str, Any]


class EvaluatedRun(NamedTuple):
    description: RunDescription
    evaluation: Artifact
    scores: RunArtifacts
    tuning: RunArtifacts | None


class Panel:
    """Holds the rows that could be evaluated in every one of the repeats."""

    def __init__(self, repeats: Sequence[EvaluatedRun]) -> None:
        self._repeats, self.run = repeats, repeats[0].description
        self.evaluations = evaluations = [each.evaluation for each in repeats]
        self.facts = [each.json("facts") for each in evaluations]
        self.obstacle: str = next(filter(None, (each["obstacle"] for each in self.facts)), "")
        places = [
            {Candidate(*row): i for i, row in enumerate(each.json("rows"))} for each in evaluations
        ]
        self.rows = [row for row in places[0] if all(row in each for each in places)]
        by_repeat = [
            self._usable(each.array("estimates")[[place[row] for row in self.rows]])
            for each, place in zip(evaluations, places, strict=True)
        ]
        mean = np.mean(by_repeat, axis=0) if self.rows else []
        self._estimates: dict[Candidate, Matrix] = dict(zip(self.rows, mean, strict=True))
        # With `tune_on`, each row's metrics in that experiment, by which alone a row is chosen.
        self.tuned: dict[Candidate, Vector] | None = None
        if "tuned" in evaluations[0]:
            tuned = self._keyed(evaluations[0], "tuned")
            self.tuned = {row: np.array(tuned[row]) for row in self.rows if row in tuned}
        self._values = {row: estimate[:, 0] for row, estimate in self._estimates.items()}
        self.choosable = self._values if self.tuned is None else self.tuned
        self.standings = _over_repeats([self._keyed(each, "standings") for each in evaluations])

    def scored(self, repeat: int) -> tuple[ScoredRun, ScoredRun | None]:
        """Load a repeat's run and its tuning run."""
        *_, run, tuning = self._repeats[repeat]
        return ScoredRun(**run), ScoredRun(**tuning) if tuning else None

    def records(self, table: str) -> list[Any]:
        return [record for each in self.evaluations for record in each.json(table)]

    def worst(self, row: Candidate) -> dict[str, Any]:
        """The row's worst pairs of conditions, in the repeat with the most false alarms there."""
        by_repeat = [self._keyed(each, "worst").get(row, {}) for each in self.evaluations]
        return max(by_repeat, key=lambda each: each.get("worst_fa_pct", -1))

    def chosen(self, objective: Objective) -> Candidate:
        """The recommended row: the best of the safest."""
        return objective.pick(self.choosable, self.standings)

    def of(self, *methods: str) -> list[Candidate]:
        return [row for row in self.rows if row.method in methods]

    def choosable_of(self, method: str) -> dict[Candidate, Vector]:
        return {row: values for row, values in self.choosable.items() if row.method == method}

    def cohort_counts(self) -> dict[str, int | None]:
        """Of a cohort of vectors, in the first repeat. A fusion's raw scores are a member's."""
        raw, fuses = self._repeats[0].scores["raw"], "of" in self.run["system_settings"]
        return raw.json("cohort_counts") if "cohort_counts" in raw and not fuses else {}

    def estimate(self, row: Candidate, metric: int) -> Estimate:
        return self._named(str(row), self._estimates[row], metric)

    def stored(self, name: str, metric: int) -> Estimate:
        """An estimate that the evaluations hold beside their rows."""
        by_repeat = [each.array(name) for each in self.evaluations]
        return self.mean_of(name.replace("_", " "), by_repeat, metric)

    def mean_of(self, name: str, by_repeat: Sequence[Matrix], metric: int) -> Estimate:
        lacking = self.obstacle or any(each.shape[1] == 1 for each in by_repeat)
        mean = np.mean([each[:, :1] if lacking else each for each in by_repeat], axis=0)
        return self._named(name, mean, metric)

    def against_best(self, objective: Objective) -> tuple[Candidate, dict[Candidate, Contrast]]:
        """The best row on these trials, and each row minus it."""
        best = objective.pick(self._values)
        return best, self._against_picked(best, objective)

    def against_chosen(self, objective: Objective) -> tuple[Candidate, dict[Candidate, Contrast]]:
        """The same for the recommended row. One from `tune_on` needs no allowance for luck."""
        chosen = self.chosen(objective)
        if self.tuned is None:
            return chosen, self._against_picked(chosen, objective)
        estimates = self._by_row(objective)
        return chosen, {row: paired(each, estimates[chosen]) for row, each in estimates.items()}

    def _against_picked(self, row: Candidate, objective: Objective) -> dict[Candidate, Contrast]:
        estimates = self._by_row(objective)
        contrasts = against_picked(list(estimates.values()), estimates[row])
        return dict(zip(self.rows, contrasts, strict=True))

    @staticmethod
    def _keyed(evaluation: Artifact, name: str) -> dict[Candidate, Any]:
        return {Candidate(method, size): value for method, size, value in evaluation.json(name)}

    def _by_row(self, objective: Objective) -> dict[Candidate, Estimate]:
        return {row: self.estimate(row, objective.metric) for row in self.rows}

    def _usable(self, estimates: Matrix) -> Matrix:
        return estimates[..., :1] if self.obstacle else estimates

    def _named(self, name: str, estimate: Matrix, metric: int) -> Estimate:
        value, replicates = float(estimate[metric, 0]), estimate[metric, 1:]
        widening = max(each["widening"] for each in self.facts)
        scarcest = min(sum(each[n] for each in self.facts) for n in ("n_target", "n_nontarget"))
        limit = float(UNITS[metric])
        return Estimate(name, value, replicates, self.obstacle, limit / scarcest, widening, limit)


def _over_repeats(standings: Sequence[dict[Candidate, list[float]]]) -> dict[Candidate, Vector]:
    """The mean `Standing`, which counts as raised if any repeat's threshold was."""
    shared = [row for row in standings[0] if all(row in each for each in standings)]
    return {row: np.mean([each[row] for each in standings], axis=0) for row in shared}
