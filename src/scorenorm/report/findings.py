"""One experiment's result tables, and the choice of which runs to show."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from scorenorm.report.frames import CONCLUSION_TYPES, records, table_frame
from scorenorm.report.outline import MOST_FEATURED, Outline, RunOutline
from scorenorm.report.words import method_at
from scorenorm.store.artifact import Artifact
from scorenorm.tasks.registry import TASKS
from scorenorm.tasks.task import Metric, Task

SYSTEM_KEY = ["system", "variant"]


@dataclass(frozen=True)
class Findings:
    outline: Outline
    tables: Mapping[str, pd.DataFrame]

    @classmethod
    def load(cls, outline: Outline, conclusion: Artifact) -> "Findings":
        tables = {name: table_frame(name, conclusion.json(name)) for name in CONCLUSION_TYPES}
        return cls(outline, tables)

    @property
    def name(self) -> str:
        return self.outline["name"]

    @property
    def labelled_name(self) -> str:
        return self.name + (" (synthetic)" if self.outline["synthetic"] else "")

    @property
    def task(self) -> Task:
        return TASKS[self.outline["task"]]

    @property
    def tuned_on(self) -> str | None:
        return self.outline["tune_on"]

    @cached_property
    def size_rule(self) -> str:
        """How a method's cohort size was chosen, for captions."""
        if self.tuned_on:
            return f"the cohort size chosen on experiment {self.tuned_on}"
        if any(map(self.is_for_safety, self.outline["runs"])):
            return "its recommended cohort size, or else its best on these trials"
        return "its best cohort size on these trials"

    @property
    def metric(self) -> str:
        return self.tables["recommendation"]["metric"].iloc[0]

    @property
    def prior(self) -> str:
        """The target prior, with the ratio of the costs if they differ."""
        prior, effective = self.outline["target_prior"], self.outline["effective_prior"]
        ratio = effective * (1 - prior) / (prior * (1 - effective))
        return f"{prior:g}" + f" with Cmiss/Cfa = {ratio:g}" * (effective != prior)

    @property
    def metric_name(self) -> str:
        return {
            "eer_pct": self.task.eer_name,
            "min_dcf": f"minDCF at prior {self.prior}",
            "miss_at_fa_pct": f"miss rate at {100 * self.outline['false_alarm_rate']:g} % FA",
        }[self.metric]

    @property
    def success_rate(self) -> Metric | None:
        return self.task.success_rate(self.outline["false_alarm_rate"])

    @property
    def systems_metric(self) -> Metric:
        """What systems are compared on."""
        return self.success_rate or Metric(self.metric, self.metric_name, self.metric_name)

    @cached_property
    def fusions(self) -> set[str]:
        """The systems that fuse others."""
        return {run["system"] for run in self.outline["runs"] if run["fusion"]}

    def method_name(self, row: Mapping[str, Any], *, key: bool = False) -> str:
        """Of a row of any table, with its cohort size."""
        fusion = row["system"] in self.fusions
        return method_at(row["method"], row["cohort_size"], key=key, fusion=fusion)

    def against(self, run: RunOutline, method: str | None = None) -> pd.DataFrame:
        """The other systems and variants on the run's protocol, each minus the run.

        Each is at its recommended row, unless all are to be at one `method`.
        """
        pairs = self.tables["variants" if method else "systems"]
        pairs = pairs[pairs["method"] == method] if method else pairs
        sides = {name: f"reference_{name}" for name in (*SYSTEM_KEY, "method", "cohort_size")}
        sides |= {"value": "reference_value", "difference_low": "difference_high"}
        mirrored = pairs.rename(columns=sides | {second: first for first, second in sides.items()})
        mirrored[["difference", "difference_low", "difference_high"]] *= -1
        rows = self._joined(pd.concat([pairs, mirrored]))
        wanted = [run["system"], run["variant"], run["protocol_variant"]]
        keys = rows[["reference_system", "reference_variant", "protocol_variant"]]
        return rows[(keys == wanted).all(axis=1)]

    def recommendation(self, run: RunOutline) -> dict[str, Any]:
        return records(of_system(self.tables["recommendation"], run))[0]

    def ties(self, run: RunOutline) -> list[str] | None:
        """The methods that an interval shows to tie with the best. None without intervals."""
        compared = of_system(self.against_recommended, run)
        tested = compared.groupby("method")["real"].count()
        ties = [method for method in self.recommendation(run)["ties"] if tested.get(method, 1)]
        return ties if tested.any() else None

    @cached_property
    def against_recommended(self) -> pd.DataFrame:
        """The rows of comparisons.csv whose reference is the recommended row."""
        rows = self.tables["comparisons"]
        chosen = rows["against"] == "chosen"
        has_chosen = chosen.groupby([rows[key] for key in (*SYSTEM_KEY, "repeat")]).transform("any")
        return rows[chosen | ((rows["against"] == "best") & ~has_chosen & (not self.tuned_on))]

    def is_for_safety(self, run: RunOutline) -> bool:
        """Whether another of the run's rows is better on the pooled trials than the recommended."""
        best = self.recommendation(run)
        pooled = best["pooled_method"], best["pooled_cohort_size"]
        return pooled[0] is not None and pooled != (best["method"], best["cohort_size"])

    @cached_property
    def means(self) -> pd.DataFrame:
        """eer.csv averaged over the repeats. A standard deviation's column ends in `_std`."""
        keys = [*SYSTEM_KEY, "method", "cohort_size"]
        metrics = list({self.metric, "eer_pct", "osie_pct", "fr_at_fa1_pct"})
        repeats = self.tables["eer"].groupby(keys, sort=False, dropna=False)[metrics]
        means = pd.concat([repeats.mean(), repeats.std().add_suffix("_std")], axis=1)
        # Cohorts that are drawn again differ in size, so a large K may be in only some repeats.
        return means[repeats.size().to_numpy() == self.outline["repeats"]].reset_index()

    def best_rows(self, run: RunOutline) -> pd.DataFrame:
        """Each evaluated method at its best, tuned or recommended cohort size; best first."""
        rows = of_system(self.means, run).dropna(subset="eer_pct")
        if self.tuned_on:
            rows = rows.merge(self.chosen_sizes(run))
        elif self.is_for_safety(run):
            best = self.recommendation(run)
            other_size = rows["cohort_size"].fillna(0) != (best["cohort_size"] or 0)
            rows = rows[~((rows["method"] == best["method"]) & other_size)]
        ranked = rows.sort_values([self.metric, "eer_pct"], key=lambda column: column.round(10))
        return ranked.drop_duplicates("method")

    def chosen_sizes(self, run: RunOutline) -> pd.DataFrame:
        """The `method` and `cohort_size` of the rows that stand for the methods in one run."""
        best = of_run(self.tables["best"], run).dropna(subset="value")
        if self.tuned_on:
            best = best.assign(cohort_size=best["held_out_cohort_size"].fillna(best["cohort_size"]))
        if self.is_for_safety(run):
            chosen = self.recommendation(run)
            others = best["method"] != chosen["method"]
            best = best.assign(cohort_size=best["cohort_size"].where(others, chosen["cohort_size"]))
        return best[["method", "cohort_size"]]

    @cached_property
    def leaders(self) -> list[RunOutline]:
        """Each system's best variant on each protocol, since protocols differ in their trials."""
        best = self._ranked.drop_duplicates(["system", "protocol_variant"])
        return [self.outline["runs"][index] for index in sorted(best.index)]

    @cached_property
    def featured(self) -> list[RunOutline]:
        """The leaders that get their own plots and advice: one of every system, then a few more.

        As in paper B, a sweep of enrolment is represented by its smallest value.
        """
        runs = pd.DataFrame(self.leaders)
        utterances = runs["enrol_utterances"].astype("Int64").fillna(0)
        turns = runs[utterances == utterances.min()].groupby("system").cumcount()
        chosen = turns.nsmallest(max(MOST_FEATURED, runs["system"].nunique()))
        return [self.leaders[index] for index in sorted(chosen.index)]

    @cached_property
    def rivals(self) -> list[RunOutline]:
        """Each system's leader on the first featured protocol, the recommended one first."""
        protocol = self.featured[0]["protocol_variant"]
        runs = self._ranked[self._ranked["protocol_variant"] == protocol].drop_duplicates("system")
        return [self.outline["runs"][index] for index in runs.index]

    @cached_property
    def by_enrolment(self) -> pd.DataFrame:
        """For each adaptation and number of enrolment utterances, the best mean of `none`.

        The index is the run's position in the outline.
        """
        keys = ["adaptation", "enrol_utterances"]
        runs = self._joined(self.means.query("method == 'none'")).dropna(subset=[*keys, "method"])
        best = runs.sort_values([*keys, "eer_pct"]).drop_duplicates(keys)
        return best.astype({"enrol_utterances": int})

    @cached_property
    def _ranked(self) -> pd.DataFrame:
        """The runs, those recommended overall first and then by the value that chose their row."""
        runs = self._joined(self.tables["recommendation"])
        runs["passed_over"] = self._joined(self.tables["overall"])["method"].isna()
        return runs.sort_values(["passed_over", "tuning_value" if self.tuned_on else "value"])

    def _joined(self, table: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(self.outline["runs"]).merge(table, "left", SYSTEM_KEY)


def of_system(table: pd.DataFrame, run: RunOutline) -> pd.DataFrame:
    """The rows of a run's system and variant, in every repeat."""
    return table[(table["system"] == run["system"]) & (table["variant"] == run["variant"])]


def of_run(table: pd.DataFrame, run: RunOutline) -> pd.DataFrame:
    return of_system(table[table["repeat"] == run["repeat"]], run)
