"""What the test of a claim finds, and the wording that the tests share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from scorenorm.evaluation.contrast import CLOSE, Contrast, best_against_best
from scorenorm.evaluation.panel import Panel, Row
from scorenorm.evaluation.tables import Verdict
from scorenorm.metrics.weighted import EER


class Untestable(Exception):
    """The experiment lacks what a claim needs. The message completes "It needs"."""


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    evidence: str
    contrast: Contrast | None = None
    system: str = ""
    variant: str = ""


Test = Callable[[Sequence[Panel]], Iterator[Finding]]


def on_each(test: Callable[[Panel], Finding]) -> Test:
    """Test a claim on every system and variant that can."""

    def on_all(panels: Sequence[Panel]) -> Iterator[Finding]:
        lacks = []
        for panel in panels:
            try:
                yield replace(test(panel), system=panel.run["system"], variant=panel.run["variant"])
            except Untestable as lack:
                lacks.append(lack)
        if len(lacks) == len(panels):
            raise lacks[0]

    return on_all


def rows_of(panel: Panel, *methods: str) -> list[Row]:
    if not all(map(panel.of, methods)):
        raise Untestable(f"the method{'s' * (len(methods) > 1)} {' and '.join(methods)}")
    return panel.of(*methods)


def in_eer(panel: Panel, firsts: Sequence[Row], seconds: Sequence[Row]) -> Contrast:
    """The best of some rows less the best of others."""
    return best_against_best(
        *([panel.estimate(r, EER) for r in rows] for rows in (firsts, seconds))
    )


def in_words(contrast: Contrast, measure: str = "EER") -> str:
    first, second = contrast.first, contrast.second
    figures = (
        f"{measure}: {first.value:.2f} % for {first.name} against {second.value:.2f} % for "
        f"{second.name}, a difference of {contrast.difference:+.2f} points"
    )
    if contrast.bounds is None:
        return f"{figures}. {contrast.note}"
    return f"{figures} (95 % interval {contrast.bounds[0]:+.2f} to {contrast.bounds[1]:+.2f})."


def decided(holds: bool, contradicted: bool) -> Verdict:
    return "contradicted" if contradicted else "holds" if holds else "undecided"


def is_lower(contrast: Contrast, measure: str = "EER") -> Finding:
    return Finding(decided(contrast.lower, contrast.higher), in_words(contrast, measure), contrast)


def is_higher(contrast: Contrast, measure: str = "EER") -> Finding:
    return Finding(decided(contrast.higher, contrast.lower), in_words(contrast, measure), contrast)


def is_close(contrast: Contrast) -> Finding:
    margin = CLOSE * max(contrast.first.value, contrast.second.value)
    evidence = f"{in_words(contrast)} Close means within ±{margin:.2f} points."
    return Finding(decided(contrast.close is True, contrast.close is False), evidence, contrast)
