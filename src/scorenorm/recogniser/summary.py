"""What a bundle holds and covers, in words."""

import math

from scorenorm.errors import a_few
from scorenorm.recogniser.bundle import Bundle
from scorenorm.recogniser.operating_point import miss_rate_of, outcomes_of
from scorenorm.recogniser.sample import Origin
from scorenorm.tasks.registry import TASKS

MOST_LISTED = 50
_KINDS = {Origin.BENCHMARK: "", Origin.STRESS: " (simulated)", Origin.SERVICE: " (retuned)"}


def summary_of(bundle: Bundle, *, everyone: bool = False) -> str:
    made, bounds = bundle.provenance, bundle.bounds
    size = f" (K = {bundle.cohort_size})" if bundle.cohort_size else ""
    system = f"{made['system']} {made['variant']}".strip()
    task = TASKS[bundle.task].title
    members = max(len(each.member_names) for each in bundle.systems.values())
    lines = [
        f"Row: {bundle.method}{size} on {system}, from the experiment {made['experiment']}, "
        f"by scorenorm {made['scorenorm']}.",
        f"Task: {task}, from {'audio' if bundle.hears_audio else 'vectors'}.",
        f"Threshold: {bundle.threshold.value:.6g}, for {100 * bundle.false_alarm_rate:g} % false "
        "alarms.",
        f"Likelihood ratios: 1/{math.exp(-bounds.lower):,.0f} to {math.exp(bounds.upper):,.0f}.",
        f"Voiceprints: {len(bundle.speakers):,} models, {members:,} cohort members and "
        f"{len(bundle.labels.speakers):,} tests.",
    ]
    parts = (
        lines,
        bundle.text and bundle.text.summary(),
        _rates(bundle),
        _watchlist(bundle, None if everyone else MOST_LISTED),
    )
    return "\n\n".join("\n".join(part) for part in parts if part)


def misses_of(bundle: Bundle) -> str:
    """As benchmarked and in the worst condition, since a threshold that accepts few also holds."""
    if math.isnan(plain := miss_rate_of(bundle)):
        return ""
    text, groups = f"Misses to expect: {100 * plain:.1f} % of calls as benchmarked", []
    if bundle.speakers and len(bundle.labels.speakers):
        groups = [each for each in bundle.labels.groups if each.origin == Origin.STRESS]
    if groups:
        found = outcomes_of(bundle)
        rates = {each.name: found.miss_rate(bundle.threshold, each.tests) for each in groups}
        if measured := [name for name in rates if not math.isnan(rates[name])]:
            worst = max(measured, key=rates.__getitem__)
            text += f", and {100 * rates[worst]:.1f} % in the worst simulated condition, {worst}"
    return f"{text}."


def _rates(bundle: Bundle) -> list[str]:
    labels = bundle.labels
    if not len(labels.speakers) or not bundle.speakers:
        return []
    found, rows = (
        outcomes_of(bundle),
        [("Calls", "Tests", "People", "False alarms, %", "Misses, %")],
    )
    for group in labels.groups:
        others = found.scores[found.nontargets & group.tests[found.tests]]
        alarms = bundle.threshold.accepts(others).mean() if len(others) else math.nan
        rates = alarms, found.miss_rate(bundle.threshold, group.tests)
        counts = group.tests.sum(), labels.people(group.tests)
        people = "" if group.origin == Origin.SERVICE else f"{counts[1]:,}"
        shown = ("" if math.isnan(rate) else f"{100 * rate:.1f}" for rate in rates)
        rows.append((group.name + _KINDS[group.origin], f"{counts[0]:,}", people, *shown))  # type: ignore[arg-type]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in rows
    ]
    shortage = labels.shortage(bundle.false_alarm_rate) if bundle.has_watchlist else ""
    return [
        *(["The voice alone, with the right text:"] if bundle.text else []),
        *table,
        "These rates are on the bundle's own sample, and the misses are of the benchmark's models.",
        "The threshold holds only for calls like these. For others, use `scorenorm retune`.",
        *filter(None, [shortage]),
    ]


def _watchlist(bundle: Bundle, most: int | None) -> list[str]:
    own = [name for name in bundle.speakers if name not in bundle.enrolments]
    lines = [f"Watchlist: {len(bundle.speakers):,}."]
    if own:
        lines.append(f"  {a_few(own, shown=most or len(own))}")
    for name, enrolment in list(bundle.enrolments.items())[:most]:
        sources = list(dict.fromkeys(map(str, enrolment.sources)))
        more = f" and {len(sources) - 1:,} more" if most and len(sources) > 1 else ""
        correction = bundle.corrections[bundle.model_of(name)]
        corrected = f"corrected by {correction:+.3g}, " if correction else ""
        listed = sources[0] + more if most else "; ".join(sources)
        lines.append(f"  {name!r}: {corrected}from {listed}")
    if most and len(bundle.enrolments) > most:
        lines.append(f"  and {len(bundle.enrolments) - most:,} more newcomers, whom --all lists.")
    return lines
