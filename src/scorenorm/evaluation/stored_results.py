"""Find the intermediates behind a row of eer.csv in a results folder."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scorenorm.arrays import Vector
from scorenorm.errors import ScorenormError, likely_meant
from scorenorm.evaluation.scored_run import ScoredRun
from scorenorm.norms.normalised import Normalised
from scorenorm.protocols.trials import Trials
from scorenorm.scores import Decisions
from scorenorm.store.artifact import Artifact
from scorenorm.store.jobs import map_inputs
from scorenorm.store.published import RESULTS, Receipt, read_receipts


@dataclass(frozen=True)
class StoredRun:
    """One system and variant in one repeat. `entry` is its item of `Receipt.scores`."""

    results: Path
    entry: dict[str, Any]

    def artifact(self, output: str) -> Artifact:
        path = self.results / "store" / output
        if not path.exists():
            raise ScorenormError(f"{path} has been removed. Run the workflow again to restore it.")
        return Artifact(path)

    def opened(self, outputs: Any) -> Any:
        """The artifacts at nested paths."""
        return map_inputs(self.artifact, outputs)

    def scored(self) -> ScoredRun:
        def jobs(entry: dict[str, Any]) -> dict[str, Any]:
            return {key: entry[key] for key in ("protocol", "raw", "methods")}

        stressed: dict[str, dict[str, Any]] = {}
        for (enrol, test), each in self.stressed().items():
            stressed.setdefault(enrol, {})[test] = jobs(each.entry)
        return ScoredRun(**self.opened(jobs(self.entry) | {"stressed": stressed}))

    def tuning(self) -> ScoredRun | None:
        jobs = self.entry.get("tuning")
        return ScoredRun(**self.opened(jobs)) if jobs else None

    def stressed(self) -> dict[tuple[str, str], "StoredRun"]:
        """The same run in each pair of simulated enrolment and test conditions."""
        return {
            (each["enrol_condition"], each["test_condition"]): StoredRun(
                self.results, self.entry | each | {"stressed": []}
            )
            for each in self.entry.get("stressed", ())
        }

    def trials(self) -> Trials:
        return Trials.load(self.artifact(self.entry["protocol"]))

    def decisions(self) -> Decisions:
        return Decisions.load(self.artifact(self.entry["raw"]))

    def row(self, method: str, size: int | None) -> tuple[Normalised, int | None]:
        """The method's scores and the cohort size, which may be left out if there is only one."""
        methods = self.entry["methods"]
        method = _choose("method", method, methods)
        normalised = Normalised(self.artifact(methods[method]), method)
        if not normalised.sizes:
            raise ScorenormError(f"`{method}` has no scores here. The note in eer.csv says why.")
        if normalised.sizes == [None] and size is not None:
            raise ScorenormError(f"`{method}` has no cohort size here. Leave it out.")
        if size is None and len(normalised.sizes) == 1:
            size = normalised.sizes[0]
        if size not in normalised.sizes:
            sizes = ", ".join(map(str, normalised.sizes))
            raise ScorenormError(f"`{method}` was run at these cohort sizes: {sizes}. Give one.")
        return normalised, normalised.sizes[normalised.sizes.index(size)]

    def llrs(self, method: str, size: int | None) -> Vector | None:
        """A row's `held_out_llrs`. None also if an older version did not record the folds."""
        from scorenorm.evaluation.held_out import held_out_llrs  # slow to import, for `export`

        if not (recorded := self.entry.get("provenance")):
            return None
        folding = {"folds": recorded["experiment_settings"]["folds"], "seed": recorded["seed"]}
        return held_out_llrs(self.scored(), self.tuning(), method, size, **folding)


def finished_receipt(results: Path) -> Receipt:
    receipt = read_receipts(results).get(RESULTS)
    if receipt is None or not receipt.key:
        raise ScorenormError(f"{results} holds no finished run. Name the folder that has eer.csv.")
    return receipt


def find_run(
    results: Path, experiment: str, system: str | None, variant: str | None = None, repeat: int = 0
) -> StoredRun:
    """`system` and `variant` may be None where there is only one."""
    entries = finished_receipt(results).scores
    wanted = {"experiment": experiment, "system": system, "variant": variant, "repeat": repeat}
    for column, value in wanted.items():
        chosen = _choose(column, value, {str(entry[column]) for entry in entries})
        entries = [entry for entry in entries if str(entry[column]) == chosen]
    return StoredRun(results, entries[0])


def _choose(column: str, value: object, present: Collection[str]) -> str:
    if value is None and len(present) == 1:
        return next(iter(present))
    if value is None:
        choices = ", ".join(map(repr, sorted(present)))
        raise ScorenormError(f"add --{column} (in Python, {column}=) with one of: {choices}.")
    if str(value) not in present:
        hint = likely_meant(str(value), filter(None, present))
        raise ScorenormError(f"these results have no {column} `{value}`. {hint}")
    return str(value)
