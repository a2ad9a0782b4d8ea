"""Which plots an experiment gets, in the order in which a reader should meet them."""

from collections.abc import Iterator, Sequence

from scorenorm.report.plots import curves, rates, scores, systems
from scorenorm.report.plots.subject import Drawn, Subject
from scorenorm.report.words import system_name
from scorenorm.store.names import file_name


def gallery(subjects: Sequence[Subject]) -> Iterator[tuple[str, str, str, Drawn]]:
    """Each plot with its file name, title and system. `subjects` are the first repeat's runs."""
    findings = subjects[0].findings
    by_run = [subjects[findings.outline["runs"].index(run)] for run in findings.rivals]
    if recommended := [subject for subject in by_run if subject.recommended]:
        yield "answer", "The recommendation", "", systems.answer(recommended)
    if len(findings.against(findings.rivals[0])):
        yield "systems", "Systems against each other", "", systems.differences(findings)
    for subject in subjects:
        if (run := subject.run) in findings.featured and subject.best:
            stem = ".".join(file_name(name) for name in (run["system"], run["variant"]) if name)
            for name, title, drawn in _of_run(subject):
                yield f"{stem}.{name}", title, system_name(run), drawn
    if len(findings.by_enrolment) > 1:
        title = "DET curves by adaptation and enrolment"
        yield "det-by-enrolment", title, "", curves.det_by_enrolment(subjects)


def _of_run(subject: Subject) -> Iterator[tuple[str, str, Drawn]]:
    findings = subject.findings
    if len(subject.best) > 1:
        yield "differences", "Paired differences", rates.paired_differences(subject)
    if subject.table("eer")["cohort_size"].nunique() > 1:
        yield "eer-by-k", f"{findings.eer_name} against cohort size", rates.eer_by_size(subject)
        yield "heat-map", "Methods by cohort size", rates.method_by_size(subject)
    yield "det", "DET curves", curves.det_of_methods(subject)
    if subject.llrs:
        yield "bayes-error", "Bayes error of calibrated scores", curves.bayes_error(subject)
    if findings.open_set:
        yield "dir", "Detection and identification", curves.dir_of_methods(subject)
        if len(subject.table("watchlist")):
            yield "enrolled", "Errors against the number enrolled", rates.error_by_enrolled(subject)
        by_kind = scores.OpenSetScores(subject)
        yield "distributions", "Verification and open-set scores", by_kind.plot_both_tasks()
        yield "maxima", "Non-target scores and their maxima", by_kind.plot_maxima()
    if findings.outline["task"] == "prompted":
        tnorms = [method for method in curves.TNORMS if method in subject.best]
        for method in tnorms:
            title = f"T-norm at {curves.TNORMS[method][0]} level"
            yield f"det-{method}", title, curves.det_of_tnorm(subject, method)
        if tnorms:
            yield "phones", "One utterance by phone", scores.phones_of_an_utterance(subject)
