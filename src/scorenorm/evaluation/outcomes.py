"""What the test of a claim finds, and the wording that the tests share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from scorenorm.evaluation.contrast import CLOSE, Contrast, best_against_best
from scorenorm.evaluation.panel import Panel
from scorenorm.evaluation.scored_run import Candidate
from scorenorm.evaluation.tables import Verdict
from scorenorm.metrics.weighted import EER


class Untestable(Exception):
    """The experiment lacks what a claim needs. The message completes "It needs"."""


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    evidence: str
    contrast: Contrast | None = None
    system: str = ""
    variant: str = ""


Test = Callable[[Sequence[Panel]], Iterator[Outcome]]


def on_each(test: Callable[[Panel], Outcome]) -> Test:
    """Test a claim on every system and variant that can."""

    def on_all(panels: Sequence[Panel]) -> Iterator[Outcome]:
        lacks = []
        for panel in panels:
            try:
                yield replace(test(panel), system=panel.run["system"], variant=panel.run["variant"])
            except Untestable as lack:
                lacks.append(lack)
        if len(lacks) == len(panels):
            raise lacks[0]

    return on_all


def rows_of(panel: Panel, *methods: str) -> list[Candidate]:
    if not all(map(panel.of, methods)):
        raise Untestable(f"the method{'s' * (len(methods) > 1)} {' and '.join(methods)}")
    return panel.of(*methods)


def in_eer(panel: Panel, *sides: Sequence[Candidate]) -> Contrast:
    """The best of the first side's rows minus the best of the second's."""
    return best_against_best(*([panel.estimate(row, EER) for row in rows] for rows in sides))


def in_words(contrast: Contrast, measure: str = "EER") -> str:
    first, second = contrast.first, contrast.second
    values = (
        f"{measure}: {first.value:.2f} % for {first.name} against {second.value:.2f} % for "
        f"{second.name}, a difference of {contrast.difference:+.2f} points"
    )
    if contrast.bounds is None:
        return f"{values}. {contrast.note}".strip()
    return f"{values} (95 % interval {contrast.bounds[0]:+.2f} to {contrast.bounds[1]:+.2f})."


def decided(holds: bool, contradicted: bool) -> Verdict:
    return "contradicted" if contradicted else "holds" if holds else "undecided"


def is_lower(contrast: Contrast, measure: str = "EER") -> Outcome:
    return Outcome(decided(contrast.lower, contrast.higher), in_words(contrast, measure), contrast)


def is_higher(contrast: Contrast, measure: str = "EER") -> Outcome:
    return Outcome(decided(contrast.higher, contrast.lower), in_words(contrast, measure), contrast)


def is_close(contrast: Contrast) -> Outcome:
    margin = CLOSE * max(contrast.first.value, contrast.second.value)
    evidence = f"{in_words(contrast)} Close means within ±{margin:.2f} points."
    return Outcome(decided(contrast.close is True, contrast.close is False), evidence, contrast)
