"""One experiment's conclusion, and the choice of what to show from it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest
from math import inf
from statistics import fmean
from typing import Any, TypedDict, TypeVar, cast

from scorenorm.evaluation.tables import Conclusion, EerRow, Recommendation, SystemKey
from scorenorm.store.artifact import Artifact

Record = TypeVar("Record", bound=SystemKey)
MOST_FEATURED = 6


class RunOutline(TypedDict):
    system: str
    variant: str
    protocol_variant: str
    repeat: int
    adaptation: str | None
    enrol_utterances: int | None
    methods: list[str]


class Outline(TypedDict):
    """What the config says of an experiment. `runs` are those of its first repeat."""

    name: str
    task: str
    synthetic: bool
    repeats: int
    target_prior: float
    false_alarm_rate: float
    runs: list[RunOutline]


@dataclass(frozen=True)
class Findings:
    outline: Outline
    tables: Conclusion

    @classmethod
    def load(cls, outline: Outline, conclusion: Artifact) -> "Findings":
        tables = {name: conclusion.json(name) for name in Conclusion.__annotations__}
        return cls(outline, cast(Conclusion, tables))

    @property
    def name(self) -> str:
        return self.outline["name"]

    @property
    def open_set(self) -> bool:
        return self.outline["task"] == "open_set"

    @property
    def eer_name(self) -> str:
        return "OSI-EER" if self.open_set else "EER"

    @property
    def metric(self) -> str:
        return self.tables["recommendation"][0]["metric"]

    @property
    def metric_name(self) -> str:
        return {
            "eer_pct": self.eer_name,
            "min_dcf": f"minDCF at prior {self.outline['target_prior']:g}",
            "miss_at_fa_pct": f"miss rate at {100 * self.outline['false_alarm_rate']:g} % FA",
        }[self.metric]

    def recommendation(self, run: RunOutline) -> Recommendation:
        return of_system(self.tables["recommendation"], run)[0]

    def by_row(self, run: RunOutline) -> dict[tuple[str, int | None], list[EerRow]]:
        """The repeats of each method and cohort size."""
        return self._by_row[run["system"], run["variant"]]

    def best_rows(self, run: RunOutline) -> dict[str, list[EerRow]]:
        """The repeats of each method that has figures, at the size with the best mean."""

        def badness(rows: list[EerRow]) -> list[float]:
            # Ties are broken as the recommendation breaks them.
            return [round(rank(mean(rows, column)), 10) for column in (self.metric, "eer_pct")]

        best: dict[str, list[EerRow]] = {}
        for (method, _), rows in self.by_row(run).items():
            if badness(rows) < badness(best.get(method, [])):
                best[method] = rows
        return best

    @cached_property
    def leaders(self) -> list[RunOutline]:
        """Each system's best variant on each protocol: protocols differ in their trials."""
        groups = defaultdict(list)
        for run in self.outline["runs"]:
            groups[run["system"], run["protocol_variant"]].append(run)
        return [
            min(runs, key=lambda run: rank(self.recommendation(run)["value"]))
            for runs in groups.values()
        ]

    @cached_property
    def featured(self) -> list[RunOutline]:
        """The few leaders that get plots and advice of their own, shared fairly by the systems.

        As in paper B, a sweep of enrolment is represented by its smallest.
        """
        fewest = min(run["enrol_utterances"] or 0 for run in self.leaders)
        by_system = defaultdict(list)
        for run in self.leaders:
            if (run["enrol_utterances"] or 0) == fewest:
                by_system[run["system"]].append(run)
        in_turn = [run for run in chain(*zip_longest(*by_system.values())) if run]
        return [run for run in self.leaders if run in in_turn[:MOST_FEATURED]]

    @cached_property
    def by_enrolment(self) -> dict[tuple[str, int], RunOutline]:
        """For each adaptation and number of enrolment utterances, the run with the best `none`."""
        groups = defaultdict(list)
        for run in self.outline["runs"]:
            if run["adaptation"] and run["enrol_utterances"] and "none" in run["methods"]:
                groups[run["adaptation"], run["enrol_utterances"]].append(run)
        return {
            key: min(runs, key=lambda run: rank(mean(self.by_row(run)["none", None], "eer_pct")))
            for key, runs in sorted(groups.items())
        }

    @cached_property
    def _by_row(self) -> dict[tuple[str, str], dict[tuple[str, int | None], list[EerRow]]]:
        found: dict[tuple[str, str], dict[tuple[str, int | None], list[EerRow]]] = {}
        for row in self.tables["eer"]:
            of_run = found.setdefault((row["system"], row["variant"]), {})
            of_run.setdefault((row["method"], row["cohort_size"]), []).append(row)
        return found


def of_system(records: Iterable[Record], run: RunOutline) -> list[Record]:
    """The records of a run's system and variant, in every repeat."""
    return [r for r in records if (r["system"], r["variant"]) == (run["system"], run["variant"])]


def of_run(records: Iterable[Record], run: RunOutline) -> list[Record]:
    return [record for record in of_system(records, run) if record.get("repeat") == run["repeat"]]


def mean(records: Iterable[Mapping[str, Any]], column: str) -> float | None:
    values = [record[column] for record in records if record[column] is not None]
    return fmean(values) if values else None


def rank(value: float | None) -> float:
    """Sorts lower errors first and blanks last."""
    return inf if value is None else value
