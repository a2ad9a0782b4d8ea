"""The jobs of learnt methods, and of every row of a fusion of systems."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from scorenorm.norms.catalogue import LEARNT, find_learnt, without_labels
from scorenorm.norms.families.plugin import is_plugin
from scorenorm.pipeline.config.experiment import Experiment
from scorenorm.pipeline.plan.normalise import plugin_key
from scorenorm.pipeline.plan.run import Run
from scorenorm.store.jobs import Job, Plan


@dataclass(frozen=True)
class FittedPlanner:
    plan: Plan
    label: str
    settings: Experiment
    seed: int

    def scored(self, run: Run, tuning: Run | None) -> dict[str, Any]:
        """The jobs behind an `evaluation.scored_run.RunArtifacts` that has every method."""
        methods = self.settings.methods
        if run.members and "none" not in methods:  # the baseline, which no raw scores give here
            methods = ["none", *methods]
        jobs = {
            method: self._fit(method, run, tuning)
            if run.members or method not in run.normalised
            else run.normalised[method]
            for method in methods
        }
        return {"protocol": run.protocol, "raw": run.raw, "methods": jobs}

    def stressed(self, run: Run, tuning: Run | None) -> list[dict[str, Any]]:
        """The same for each of `run.stressed`, with the weights that were fitted for `run`."""
        fitted = self.scored(run, tuning)["methods"]
        scored = []
        for *_, each in run.stressed:
            jobs = {
                method: each.normalised.get(method) or self._apply(job, method, each, tuning)
                for method, job in fitted.items()
            }
            scored.append({"protocol": each.protocol, "raw": each.raw, "methods": jobs})
        return scored

    def _apply(self, fitted: Job, method: str, run: Run, tuning: Run | None) -> Job:
        return self.plan.add(
            "fuse",
            "pipeline.stages.fuse:apply_fitted",
            label=self.label,
            inputs={"fitted": fitted, "systems": self.inputs(method, run, stressed=True)},
            params={"method": method, "seed": self.seed}
            | {"folds": None if tuning else self.settings.folds},
            **plugin_key(self.plan, filter(is_plugin, self.stacked(method))),
        )

    def _fit(self, method: str, run: Run, tuning: Run | None) -> Job:
        stacked = self.stacked(method)
        return self.plan.add(
            "fuse",
            "pipeline.stages.fuse:fuse",
            label=self.label,
            inputs={
                "systems": self.inputs(method, run),
                "tuning": self.inputs(method, tuning) if tuning else None,
            },
            params={"method": method, "folds": self.settings.folds, "seed": self.seed}
            | {"stacked": stacked},
            **plugin_key(self.plan, filter(is_plugin, stacked)),
        )

    def stacked(self, method: str) -> list[str]:
        return [each.name for each in find_learnt(method, self.settings.methods).stacked]

    def inputs(self, method: str, run: Run, *, stressed: bool = False) -> Mapping[str, Any]:
        learnt = find_learnt(method)
        names = without_labels(self.settings.methods if learnt.combines else [method])
        measured = learnt.measures_quality(asked=bool(run.members or self.settings.quality))
        return {
            system: {
                "protocol": each.protocol,
                "raw": each.raw,
                # Without `none` among the methods, the raw scores stand for it.
                "methods": {
                    name: each.normalised[name] for name in names if name in each.normalised
                },
                "quality": self._quality(each, stressed) if measured else None,
            }
            for system, each in (run.members or {"": run}).items()
        }

    def _quality(self, run: Run, stressed: bool) -> Job:
        return self.plan.add(
            "normalise",
            "pipeline.stages.quality:measure_quality",
            label=self.label,
            inputs={
                "protocol": run.protocol,
                "raw": run.raw,
                "bases": {
                    name: run.normalised[name]
                    for name in without_labels(LEARNT)
                    if name in run.normalised
                },
            },
            params={"columns": self.settings.quality} | ({"keep_all": True} if stressed else {}),
        )
