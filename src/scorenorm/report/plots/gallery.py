"""Which plots an experiment gets, in the order in which a reader should meet them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from scorenorm.report.findings import of_run
from scorenorm.report.plots import curves, rates, scores
from scorenorm.report.plots.subject import Drawn, Subject
from scorenorm.report.words import system_name
from scorenorm.store.names import file_name


class Plot(NamedTuple):
    name: str  # of its files
    title: str
    system: str  # blank if it spans the experiment's systems
    draw: Callable[[], Drawn]


def gallery(subjects: Sequence[Subject]) -> Iterator[Plot]:
    """`subjects` are all the runs of the first repeat."""
    findings = subjects[0].findings
    for subject in subjects:
        if subject.run in findings.featured and subject.best:
            run = subject.run
            stem = ".".join(file_name(name) for name in (run["system"], run["variant"]) if name)
            for name, title, draw in _of_run(subject):
                yield Plot(f"{stem}.{name}", title, system_name(run), partial(draw, subject))
    by_enrolment = {
        key: subjects[findings.outline["runs"].index(run)]
        for key, run in findings.by_enrolment.items()
    }
    if len(by_enrolment) > 1:
        draw_all = partial(curves.det_by_enrolment, by_enrolment)
        yield Plot("det-by-enrolment", "DET curves by adaptation and enrolment", "", draw_all)


def _of_run(subject: Subject) -> Iterator[tuple[str, str, Callable[[Subject], Drawn]]]:
    findings = subject.findings
    if len(subject.best) > 1:
        yield "differences", "Paired differences", rates.paired_differences
    if len({row["cohort_size"] for row in subject.rows} - {None}) > 1:
        yield "eer-by-k", f"{findings.eer_name} against cohort size", rates.eer_by_size
    yield "det", "DET curves", curves.det_of_methods
    if findings.open_set:
        yield "dir", "Detection and identification", curves.dir_of_methods
        if of_run(findings.tables["watchlist"], subject.run):
            yield "enrolled", "Errors against the number enrolled", rates.error_by_enrolled
        yield "distributions", "Verification and open-set scores", scores.verification_and_open_set
        yield "maxima", "Non-target scores and their maxima", scores.nontargets_and_maxima
    if findings.outline["task"] == "prompted":
        tnorms = [method for method in curves.TNORMS if method in subject.best]
        for method in tnorms:
            title = f"T-norm at {curves.TNORMS[method][0]} level"
            yield f"det-{method}", title, partial(curves.det_of_tnorm, method=method)
        if tnorms:
            yield "phones", "One utterance by phone", scores.phones_of_an_utterance
