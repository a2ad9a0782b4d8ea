"""Find the intermediates behind a row of eer.csv in a results folder."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scorenorm.arrays import Vector
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.errors import ScorenormError, likely_meant
from scorenorm.evaluation.scored_run import Candidate, ScoredRun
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

    def recommended(self) -> Candidate:
        if "conclusion" not in self.entry:
            raise ScorenormError("an earlier scorenorm wrote these results. Name a method.")
        [best] = (
            each
            for each in self.artifact(self.entry["conclusion"]).json("recommendation")
            if all(each[key] == self.entry[key] for key in ("system", "variant"))
        )
        if best["method"] is None:
            raise ScorenormError(f"these results recommend no method. {best['note']} Name one.")
        return Candidate(best["method"], best["cohort_size"])

    @property
    def unlabelled(self) -> bool:
        return "submission" in self.entry

    def submitted(
        self, method: str | None, size: int | None
    ) -> tuple[Candidate, Vector, Calibrator]:
        """A row of a run without labels. What is None is development's choice."""
        from scorenorm.evaluation.submission import Submission, stored_row

        jobs = self.entry["submission"]
        scored = self.artifact(jobs["scored"])

        def submission() -> Submission:
            development = ScoredRun(**self.opened(jobs["development"]))
            sources = self.scored(), development, self.opened(jobs["fitted"])
            task, stacked = scored.json("settings").values()
            return Submission(task, *sources, stacked)

        return stored_row(scored, method, size, submission)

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
    results: Path,
    experiment: str,
    system: str | None,
    variant: str | None = None,
    repeat: int = 0,
    *,
    unlabelled: bool = False,
) -> StoredRun:
    """`system` and `variant` may be None where there is only one. `unlabelled` allows such runs."""
    entries = finished_receipt(results).scores
    if not unlabelled and any(e["experiment"] == experiment and "submission" in e for e in entries):
        raise ScorenormError(
            f"`{experiment}` has no labels, so only `scorenorm export` reads it. Name the "
            "experiment that it is tuned on."
        )
    wanted = {"experiment": experiment, "system": system, "variant": variant, "repeat": repeat}
    for column, value in wanted.items():
        chosen = _choose(column, value, {str(entry[column]) for entry in entries})
        entries = [entry for entry in entries if str(entry[column]) == chosen]
    return StoredRun(results, entries[0])


def recommended_system(results: Path, experiment: str) -> tuple[str | None, str | None]:
    """The system and variant that are recommended among several, if there is one such choice."""
    for entry in finished_receipt(results).scores:
        if entry["experiment"] != experiment:
            continue
        run = StoredRun(results, entry)
        if run.unlabelled and run.artifact(entry["submission"]["scored"]).json("summary"):
            return entry["system"], entry["variant"]
        if "conclusion" in entry:
            chosen = run.artifact(entry["conclusion"]).json("overall")
            return (chosen[0]["system"], chosen[0]["variant"]) if len(chosen) == 1 else (None, None)
    return None, None


def input_files(results: Path) -> Iterator[str | Path]:
    """The store, the published files, and the users' files that the results came from."""
    yield from results.glob("store/*/*")
    yield from (results / name for each in read_receipts(results).values() for name in each.files)
    yield from next(
        (e["provenance"]["data"] for e in finished_receipt(results).scores if "provenance" in e), ()
    )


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
