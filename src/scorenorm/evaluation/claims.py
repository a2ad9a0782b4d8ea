"""The claims of the two papers, each tested on the experiment at hand."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from scorenorm.evaluation.contrast import Estimate, against_picked, best_against_best, paired
from scorenorm.evaluation.outcomes import (
    Outcome,
    Test,
    Untestable,
    decided,
    in_eer,
    in_words,
    is_close,
    is_higher,
    is_lower,
    on_each,
    rows_of,
)
from scorenorm.evaluation.panel import Panel
from scorenorm.evaluation.scored_run import BASELINE, Candidate
from scorenorm.metrics.summary import too_few_for_rate
from scorenorm.metrics.weighted import EER, FR_AT_FA1
from scorenorm.norms.catalogue import COMBINING, LEARNT, UNNORMALISED
from scorenorm.tasks.registry import OPEN_SET, PROMPTED
from scorenorm.tasks.task import Task

_OF_PAPER_A = {"wmn", "cn", "ucn", "tnorm", "znorm", "hnorm"}
_AT_FA1 = "False rejections at 1 % false acceptance"


@on_each
def _normalisation_beats_raw(panel: Panel) -> Outcome:
    normalised = [row for row in panel.rows if row.method not in UNNORMALISED | COMBINING]
    if not normalised:
        raise Untestable("a method that normalises")
    contrast = in_eer(panel, normalised, [BASELINE])
    # The recommendation states this gain's interval, and a second one would confuse.
    return replace(is_lower(contrast), evidence=in_words(replace(contrast, bounds=None)))


@on_each
def _cn_worse_at_small_k(panel: Panel) -> Outcome:
    cn, ucn = Candidate("cn", 1), Candidate("ucn", 1)
    if not {cn, ucn} <= set(rows_of(panel, "cn", "ucn")):
        raise Untestable("the cohort size 1")
    return is_higher(in_eer(panel, [cn], [ucn]))


@on_each
def _cn_converges(panel: Panel) -> Outcome:
    models = panel.facts[0]["models"]
    large = round(2 * models / 3)
    sizes = [row.size or 0 for row in rows_of(panel, "cn", "ucn")]
    size = min(sizes, key=lambda size: abs(size - large))
    if size >= models - 1:
        raise Untestable(f"a large cohort size below {models - 1}, where cn and ucn cannot differ")
    if abs(size - large) > models / 10:
        raise Untestable(f"a cohort size near {large}, two thirds of the enrolled models")
    return is_close(in_eer(panel, [Candidate("cn", size)], [Candidate("ucn", size)]))


@on_each
def _wmn_close_to_ucn(panel: Panel) -> Outcome:
    rows_of(panel, "wmn", "ucn")
    return is_close(in_eer(panel, panel.of("wmn"), panel.of("ucn")))


@on_each
def _tnorm_worse(panel: Panel) -> Outcome:
    rows_of(panel, "tnorm", "ucn")
    return is_higher(in_eer(panel, panel.of("tnorm"), panel.of("ucn")))


@on_each
def _open_set_harder(panel: Panel) -> Outcome:
    if "verification" not in panel.evaluations[0]:
        raise Untestable("a single system")
    contrast = paired(panel.stored("open_set", EER), panel.stored("verification", EER))
    scores = "world-normalised" if panel.facts[0]["has_world"] else "raw"
    return is_higher(contrast, f"EER of {scores} scores")


@on_each
def _best_depends_on_operating_point(panel: Panel) -> Outcome:
    """A method that is truly best at both points is rarely ruled out at either."""
    rows = [row for row in panel.rows if row.method not in COMBINING]
    if len({row.method for row in rows}) < 2:
        raise Untestable("two methods")
    contenders, sentences = [], []
    for metric, point in (EER, "EER"), (FR_AT_FA1, _AT_FA1):
        estimates = [panel.estimate(row, metric) for row in rows]
        best = min(estimates, key=lambda each: each.value)
        contrasts = dict(zip(rows, against_picked(estimates, best), strict=True))
        tied = sorted((c.difference, row.method) for row, c in contrasts.items() if c.tied)
        contenders.append(dict.fromkeys(method for _, method in tied).keys())
        sentences.append(
            f"{point}: lowest for {best.name}, at {best.value:.2f} %; "
            f"not ruled out as best: {', '.join(contenders[-1])}."
        )
    at_eer, at_fa1 = contenders
    sentences += [panel.obstacle, too_few_for_rate(panel.facts[0]["n_nontarget"], 0.01)]
    verdict = decided(not at_eer & at_fa1, len(at_eer | at_fa1) == 1)
    return Outcome(verdict, " ".join(filter(None, sentences)))


@on_each
def _steadier_under_mismatch(panel: Panel) -> Outcome:
    """Each method at its best size, which is picked without a look at the pairs."""
    methods = [
        method
        for method in dict.fromkeys(row.method for row in panel.rows)
        if all(f"drift/{method}" in each for each in panel.evaluations)
    ]
    if "none" not in methods:
        raise Untestable("`stress` or named conditions, with enough speakers and trials in them")
    normalising = [m for m in methods if m not in UNNORMALISED and m not in LEARNT]
    if not (tested := [m for m in normalising if m in _OF_PAPER_A] or normalising):
        raise Untestable("a method that normalises")

    def drift(method: str, kind: int = 0) -> Estimate:
        by_repeat = [each.array(f"drift/{method}")[[kind]] for each in panel.evaluations]
        step = 100 / sum(each["n_nontarget"] for each in panel.facts)
        return replace(panel.mean_of(method, by_repeat, 0), step=step)

    contrast = best_against_best(list(map(drift, tested)), [drift("none")])
    outcome = is_lower(contrast, "Mean drift of the false alarms over the pairs of conditions")
    misses = (drift(method, 1).value for method in (contrast.first.name, "none"))
    evidence = "{} Misses drift by {:.2f} against {:.2f} points.".format(outcome.evidence, *misses)
    if others := [drift(method) for method in tested if method != contrast.first.name]:
        listed = ", ".join(f"{each.value:.2f} for {each.name}" for each in others)
        evidence += f" The other methods' false alarms drift by {listed}."
    return replace(outcome, evidence=evidence)


def _mllr_beats_baum_welch(panels: Sequence[Panel]) -> Iterator[Outcome]:
    by_protocol: dict[str, dict[str, list[Estimate]]] = defaultdict(lambda: defaultdict(list))
    for panel in panels:
        adaptation = panel.run["system_settings"].get("adaptation", "")
        name = f"{panel.run['system']} {panel.run['variant']}".strip()
        by_protocol[panel.run["protocol_variant"]][adaptation].append(_baseline(panel, name))
    both = {variant: by for variant, by in by_protocol.items() if by["mllr"] and by["baum_welch"]}
    if not both:
        raise Untestable("systems with `adaptation: mllr` and `adaptation: baum_welch`")
    for variant, by in both.items():
        contrast = best_against_best(by["mllr"], by["baum_welch"])
        yield replace(is_lower(contrast, "EER of none"), variant=variant)


def _more_enrolment_helps(panels: Sequence[Panel]) -> Iterator[Outcome]:
    alike: dict[str, dict[int, Panel]] = defaultdict(dict)
    for panel in panels:
        protocol = dict(panel.run["protocol_settings"])
        utterances = protocol.pop("enrol_utterances", 0)
        rest = [panel.run["system"], panel.run["system_settings"], protocol]
        alike[json.dumps(rest, sort_keys=True)][utterances] = panel
    sweeps = [sweep for sweep in alike.values() if len(sweep) > 1]
    if not sweeps:
        raise Untestable("a list of values for `enrol_utterances`")
    for sweep in sweeps:
        most, fewest = (_baseline(sweep[n], f"{n} utterances") for n in (max(sweep), min(sweep)))
        run = sweep[min(sweep)].run
        kept = [word for word in run["variant"].split() if not word.startswith("enrol_utterances=")]
        outcome = is_lower(paired(most, fewest), "EER of none")
        yield replace(outcome, system=run["system"], variant=" ".join(kept))


@on_each
def _utterance_tnorm_gains_nothing(panel: Panel) -> Outcome:
    row, baseline = _with_its_baseline(panel, "tnorm")
    contrast = in_eer(panel, [row], [baseline])
    verdict = decided(contrast.close is True or contrast.higher, contrast.lower)
    return replace(is_close(contrast), verdict=verdict)


@on_each
def _phoneme_tnorm_gains(panel: Panel) -> Outcome:
    row, baseline = _with_its_baseline(panel, "tnorm_phone")
    return is_lower(in_eer(panel, [row], [baseline]))


@on_each
def _state_tnorm_gains_more(panel: Panel) -> Outcome:
    rows_of(panel, "tnorm_state", "tnorm_phone")
    return is_lower(in_eer(panel, panel.of("tnorm_state")[-1:], panel.of("tnorm_phone")[-1:]))


@on_each
def _gains_larger_at_fa1(panel: Panel) -> Outcome:
    method = next(filter(panel.of, ("tnorm_state", "tnorm_phone")), None)
    if method is None:
        raise Untestable("the method tnorm_state or tnorm_phone")
    row, baseline = _with_its_baseline(panel, method)
    gains = []
    for metric, name in (FR_AT_FA1, "misses at 1 % false acceptance"), (EER, "the EER"):
        after, before = panel.estimate(row, metric), panel.estimate(baseline, metric)
        if not before.value:
            return Outcome("undecided", f"{baseline} leaves no errors to gain on in {name}.")
        replicates = 100 * (
            1 - after.replicates / np.where(before.replicates > 0, before.replicates, np.nan)
        )
        value = 100 * (1 - after.value / before.value)
        gains.append(replace(after, name=name, value=value, replicates=replicates))
    outcome = is_higher(paired(*gains), f"Relative gain of {row} over {baseline}")
    if outcome.verdict == "holds" and gains[0].value <= 0:
        return replace(outcome, verdict="undecided", evidence=f"{outcome.evidence} Neither gains.")
    return outcome


def _baseline(panel: Panel, name: str) -> Estimate:
    return replace(panel.estimate(BASELINE, EER), name=name)


def _with_its_baseline(panel: Panel, method: str) -> tuple[Candidate, Candidate]:
    """A T-norm with its largest cohort, and the score that it standardises or else `none`."""
    own = Candidate(method.replace("tnorm", "none"), None)
    return rows_of(panel, method)[-1], own if own in panel.rows else BASELINE


class _Claim(NamedTuple):
    name: str
    statement: str
    test: Test
    task: Task | None = None  # the only one that can test it


# fmt: off
_PAPER_A = (
    _Claim("normalisation_beats_raw", "Normalisation beats raw scores.", _normalisation_beats_raw),
    _Claim("cn_worse_at_small_k", "cn is worse than ucn at small K.", _cn_worse_at_small_k),
    _Claim("cn_ucn_converge", "cn and ucn converge at large K.", _cn_converges, OPEN_SET),
    _Claim("wmn_close_to_ucn", "wmn is close to ucn.", _wmn_close_to_ucn),
    _Claim("tnorm_worse", "tnorm is worse than ucn.", _tnorm_worse),
    _Claim("open_set_harder", "Open set is harder than verification.", _open_set_harder,
           OPEN_SET),
    _Claim("best_depends_on_operating_point", "The best method depends on the operating point.",
           _best_depends_on_operating_point),
    _Claim("steadier_under_mismatch",
           "Normalisation keeps a threshold steadier under mismatch than raw scores do.",
           _steadier_under_mismatch),
)
_PAPER_B = (
    _Claim("mllr_beats_baum_welch", "MLLR beats Baum-Welch.", _mllr_beats_baum_welch, PROMPTED),
    _Claim("more_enrolment_helps", "More enrolment helps.", _more_enrolment_helps, PROMPTED),
    _Claim("utterance_tnorm_gains_nothing", "Utterance-level T-norm gains nothing.",
           _utterance_tnorm_gains_nothing, PROMPTED),
    _Claim("phoneme_tnorm_gains", "Phoneme-level T-norm gains.", _phoneme_tnorm_gains, PROMPTED),
    _Claim("state_tnorm_gains_more", "State-level T-norm gains more than phoneme-level.",
           _state_tnorm_gains_more, PROMPTED),
    _Claim("gains_larger_at_fa1", "Gains are larger at 1 % false acceptance than at the EER.",
           _gains_larger_at_fa1, PROMPTED),
)
# fmt: on


def claim_records(panels: Sequence[Panel], task: Task) -> Iterator[dict[str, Any]]:
    """The rows of `tables.Claim`, without the experiment's own columns."""
    fuses = any("of" in each.run["system_settings"] for each in panels)
    for paper, claims in ("A", _PAPER_A), ("B", _PAPER_B):
        for claim in claims:
            try:
                outcomes, tested = _outcomes(claim, panels, task), True
            except Untestable as lack:
                outcomes, tested = [Outcome("undecided", f"Not tested: it needs {lack}.")], False
            statement = claim.statement
            if fuses:  # whose `none` is fitted, and so not raw
                statement = re.sub("raw scores( do)?", "no normalisation", statement)
            named = {"paper": paper, "claim": claim.name, "statement": statement}
            for outcome in outcomes:
                difference = outcome.contrast.columns if outcome.contrast else {}
                yield vars(outcome) | named | difference | {"tested": tested}


def _outcomes(claim: _Claim, panels: Sequence[Panel], task: Task) -> list[Outcome]:
    if claim.task and claim.task is not task:
        raise Untestable(f"`task: {claim.task.name}`")
    if not (with_rows := [panel for panel in panels if panel.rows]):
        raise Untestable("a system with an EER")
    if claim.task is PROMPTED:  # the paper's claims are about its own system
        with_rows = [panel for panel in with_rows if panel.run["system_settings"]["type"] == "hmm"]
        if not with_rows:
            raise Untestable("an `hmm` system")
    return list(claim.test(with_rows))
