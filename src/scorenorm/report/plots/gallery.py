"""Which plots an experiment gets, in the order in which a reader should meet them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from scorenorm.report.outline import MOST_FEATURED
from scorenorm.report.plots import (
    cohorts,
    conditions,
    curves,
    likelihood_ratios,
    rates,
    scores,
    systems,
)
from scorenorm.report.plots.subject import Plot, Subject
from scorenorm.report.words import system_name
from scorenorm.store.names import file_name

_SEABORN_IMPORT = 2  # takes as long as this many plots


class _Kind(NamedTuple):
    title: str
    plot: Callable[[Subject], Plot]
    applies: Callable[[Subject], object] = lambda subject: True
    uses_seaborn: bool = False


class Entry(NamedTuple):
    name: str  # of its file
    title: str
    system: str
    plot: Callable[[], Plot]
    uses_seaborn: bool = False
    all_repeats: bool = False  # or else it shows the first


def _has_sizes(subject: Subject) -> bool:
    return bool(subject.table("eer")["cohort_size"].nunique() > 1)


def _has_watchlist(subject: Subject) -> bool:
    """A fusion of systems has no table of its own scores."""
    return len(subject.table("watchlist")) > 0


def _tnorm(method: str) -> _Kind:
    title = f"T-norm at {curves.TNORMS[method][0]} level"
    return _Kind(title, partial(curves.det_of_tnorm, method=method), lambda s: method in s.best)


_OF_ALL_TASKS = {
    "conditions": _Kind(
        "Errors in each pair of conditions",
        conditions.errors_by_pair,
        lambda s: len(conditions.rated_pairs(s)),
        True,
    ),
    "differences": _Kind("Paired differences", rates.paired_differences, lambda s: len(s.best) > 1),
    "eer-by-k": _Kind("{eer} against cohort size", rates.eer_by_size, _has_sizes),
    "heat-map": _Kind("Methods by cohort size", rates.method_by_size, _has_sizes, True),
    "det": _Kind("DET curves", curves.det_of_methods),
    "bayes-error": _Kind(
        "Bayes error of calibrated scores", curves.bayes_error, lambda s: s.calibrated
    ),
    "tippett": _Kind("Tippett plot", likelihood_ratios.tippett, lambda s: s.calibrated),
    "ece": _Kind(
        "Empirical cross-entropy", likelihood_ratios.empirical_cross_entropy, lambda s: s.calibrated
    ),
    "tippett-conditions": _Kind(
        "Tippett plots by condition",
        likelihood_ratios.tippett_by_condition,
        lambda s: len(s.calibrated_pairs),
    ),
    "ece-conditions": _Kind(
        "Empirical cross-entropy by condition",
        likelihood_ratios.cross_entropy_by_condition,
        lambda s: len(s.calibrated_pairs),
    ),
}
_OF_ONE_TASK = {
    "dir": _Kind("Detection and identification", curves.dir_of_methods),
    "enrolled": _Kind(
        "Errors against the number enrolled", rates.error_by_enrolled, _has_watchlist
    ),
    "distributions": _Kind(
        "Verification and open-set scores", scores.both_tasks, _has_watchlist, True
    ),
    "maxima": _Kind("Non-target scores and their maxima", scores.maxima, _has_watchlist, True),
    **{f"det-{method}": _tnorm(method) for method in curves.TNORMS},
    "phones": _Kind(
        "One utterance by phone",
        scores.phones_of_an_utterance,
        lambda s: s.run["adaptation"] and curves.TNORMS.keys() & s.best,
        True,
    ),
}


def gallery(subjects: Sequence[Subject]) -> Iterator[Entry]:
    """`subjects` are the first repeat's runs. Nothing is drawn yet."""
    findings = subjects[0].findings
    by_run = [subjects[findings.outline["runs"].index(run)] for run in findings.rivals]
    if recommended := [subject for subject in by_run if subject.recommended]:
        yield Entry("answer", "The recommendation", "", partial(systems.answer, recommended))
    if len(findings.against(findings.rivals[0])):
        plot = partial(systems.differences, findings)
        yield Entry("systems", "Systems against each other", "", plot, all_repeats=True)
    if method := systems.fixed_method(findings):
        plot = partial(systems.differences, findings, method)
        yield Entry("variants", "Systems and variants at one method", "", plot, all_repeats=True)
    for growth, runs in list(cohorts.growths(findings).items())[:MOST_FEATURED]:
        own, kind_name = growth._asdict(), growth.column.replace("_", "-")
        title = f"Errors against the cohort's {growth.column.removeprefix('cohort_')}"
        plot = partial(cohorts.error_by_cohort, findings, runs, growth.column)
        yield Entry(f"{_stem(own)}.{kind_name}", title, system_name(own), plot, all_repeats=True)
    kinds = _OF_ALL_TASKS | {name: _OF_ONE_TASK[name] for name in findings.task.plots}
    for subject in subjects:
        if (run := subject.run) in findings.featured and subject.best:
            stem = _stem(run)
            for name, kind in kinds.items():
                if kind.applies(subject):
                    title = kind.title.format(eer=findings.task.eer_name)
                    plot = partial(kind.plot, subject)
                    yield Entry(f"{stem}.{name}", title, system_name(run), plot, kind.uses_seaborn)
    if len(findings.by_enrolment) > 1:
        title = "DET curves by adaptation and enrolment"
        yield Entry("det-by-enrolment", title, "", partial(curves.det_by_enrolment, subjects))


def _stem(run: Mapping[str, Any]) -> str:
    return ".".join(file_name(name) for name in (run["system"], run["variant"]) if name)


def share(entries: Sequence[Entry], shard: int, shards: int) -> list[int]:
    """The places of one job's plots. Those that use seaborn go to as few jobs as possible."""
    order = sorted(range(len(entries)), key=lambda place: not entries[place].uses_seaborn)
    ends = np.linspace(-_SEABORN_IMPORT, len(order), shards + 1).round().clip(0).astype(int)
    return order[ends[shard] : ends[shard + 1]]
