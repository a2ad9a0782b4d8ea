"""Make a bundle from one row of a results folder."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from scorenorm.arrays import Indices, Vector
from scorenorm.backends.embedded import load_raw
from scorenorm.calibration.bounds import LlrBounds
from scorenorm.calibration.fusion import Fusion
from scorenorm.calibration.inputs import FusionInput
from scorenorm.calibration.threshold import Threshold
from scorenorm.errors import ScorenormError, warn
from scorenorm.evaluation.final_fit import fit_row, fit_thresholds
from scorenorm.evaluation.scored_run import Candidate
from scorenorm.evaluation.stored_results import StoredRun, find_run, recommended_system
from scorenorm.metrics.summary import too_few_for_rate
from scorenorm.norms.catalogue import METHODS
from scorenorm.norms.families.plugin import is_plugin
from scorenorm.norms.stack import plugins_in
from scorenorm.protocols.heard import Heard, as_heard
from scorenorm.recogniser.build_login import require_texts, with_text_check
from scorenorm.recogniser.bundle import Bundle
from scorenorm.recogniser.operating_point import refitted
from scorenorm.recogniser.plugins import supplied
from scorenorm.recogniser.sampling import (
    Sampling,
    labels_of,
    measures_of,
    parts_of,
    with_cohort_as_strangers,
    with_stressed,
)
from scorenorm.recogniser.search_fit import with_search
from scorenorm.recogniser.systems import BundledSystem, needs_of
from scorenorm.scores import MISIDENTIFIED, NONTARGET, TARGET, Pairs
from scorenorm.store.digests import digest_of
from scorenorm.systems.registry import SCORERS, UNBUNDLED
from scorenorm.systems.scorer import Scorer
from scorenorm.systems.speechless import speechless_decisions
from scorenorm.tasks.registry import OPEN_SET, TASKS

CHECKED_TRIALS = 20


def build_bundle(
    results: Path,
    experiment: str,
    *,
    system: str | None = None,
    variant: str | None = None,
    method: str | None = None,
    size: int | None = None,
    repeat: int = 0,
    plugins: Sequence[type] = (),
) -> Bundle:
    """What is not named is taken from the recommendation."""
    stored, row = _chosen_row(results, experiment, system, variant, method, size, repeat)
    entry = stored.entry
    provenance = {key: entry[key] for key in ("experiment", "system", "variant", "repeat")}
    provenance |= entry["provenance"] | {"scorenorm": version("scorenorm")}
    rate, task = (provenance["experiment_settings"][key] for key in ("false_alarm_rate", "task"))
    if TASKS[task].has_text:
        require_texts(stored)
    run, tuning = stored.scored(), stored.tuning()
    calibrator, threshold, fusion = fit_row(run, tuning, *row, rate)
    inputs = fusion.given if fusion else [FusionInput(*row)]
    members = {
        name: find_run(results, experiment, name, entry["variant"], repeat)
        for name in provenance["system_settings"].get("of", [])
    }
    provenance["members"] = {name: _settings(each) for name, each in members.items()}
    members = members or {"": stored}
    keeps_frames = any(_scorer_class(each).keeps_frames for each in members.values())

    decisions, source = run.decisions, tuning or run
    raws = [each.artifact(each.entry["raw"]) for each in members.values()]
    spoken = np.flatnonzero(~speechless_decisions(decisions, Heard.load(raws)))
    checked = np.unique(spoken[np.linspace(0, len(spoken) - 1, CHECKED_TRIALS).astype(int)])
    open_set = TASKS[task].has_watchlist
    sampling = Sampling(rate, open_set, keeps_frames)
    sampled = sampling.tests(run.trials, decisions, raws)
    tests = np.union1d(decisions.test[checked], sampled)
    scores = run.training_scores(row, source)
    nontargets = scores[source.decisions.label == NONTARGET]
    targets = scores[source.decisions.label == TARGET]
    misidentified = np.count_nonzero(source.decisions.label == MISIDENTIFIED)
    plain = fit_thresholds(run, tuning, row, rate)[0] if tuning else Threshold.fit(nontargets, rate)
    bundle = Bundle.uncorrected(
        task=task,
        method=row.method,
        cohort_size=row.size,
        false_alarm_rate=rate,
        speakers=tuple(run.trials.models.ids),
        provenance=provenance,
        systems={
            name: _system(each, name, inputs, fusion, task, tests) for name, each in members.items()
        },
        plugins=supplied(fusion, plugins),
        fusion=fusion,
        measures=measures_of(inputs, members, as_heard(run.trials, *raws), tests),
        calibrator=calibrator,
        threshold=threshold,
        labels=labels_of(run, tests, threshold.value - plain.value, open_set=open_set),
        bounds=LlrBounds.fit(*map(calibrator.apply, (targets, nontargets))),
        miss_rate=1 - threshold.accepts(targets).sum() / (len(targets) + misidentified),
    )
    expected = run.scores(*row) if tuning else scores
    places = np.searchsorted(tests, decisions.test[checked])
    _require_same_scores(
        bundle, decisions.model[checked], places, expected[checked], expected.std()
    )
    bundle = bundle.keeping(np.ones(len(bundle.speakers), bool), np.isin(tests, sampled))
    bundle = with_cohort_as_strangers(
        with_stressed(bundle, stored, members, inputs, sampling), stored
    )
    if open_set and len(source.trials.models) != len(bundle.speakers):
        warn(
            f"The published threshold is for the {len(source.trials.models):,} enrolled in the "
            f"experiment named by `tune_on`. This bundle has {len(bundle.speakers):,}, so it gets "
            "its own, from this experiment's strangers."
        )
        bundle = refitted(bundle)
    if TASKS[task].has_text:
        bundle = with_text_check(bundle, stored, members, checked)
    _warn_if_unsafe(bundle, len(nontargets))
    protocol = stored.artifact(entry["protocol"])
    return with_search(bundle, protocol, results, expected, decisions)


def _settings(stored: StoredRun) -> dict[str, Any]:
    return stored.entry["provenance"]["system_settings"]


def _scorer_class(stored: StoredRun) -> type[Scorer]:
    if (kind := _settings(stored)["type"]) not in SCORERS:
        raise ScorenormError(
            f"system `{stored.entry['system']}` cannot be bundled: {UNBUNDLED[kind]}"
        )
    if column := _settings(stored).get("cohort_match"):
        raise ScorenormError(
            f"system `{stored.entry['system']}` cannot be bundled: with `cohort_match` it needs "
            f"the {column!r} of every call, and a bundle has one cohort. Bundle a variant without "
            "it, or one for each value, chosen with `cohort_where`."
        )
    return resolve_name(SCORERS[kind])


def _system(
    stored: StoredRun,
    name: str,
    inputs: list[FusionInput],
    fusion: Fusion | None,
    task: str,
    tests: Indices,
) -> BundledSystem:
    rows = [each for each in inputs if each.system == name and each.method]
    if plugins := [each.method for each in rows if is_plugin(each.method)]:
        raise ScorenormError(
            f"`{plugins[0]}` is a plug-in function, and only a plug-in class goes into a bundle. "
            "Write it as a class with `fit` and `apply`, or name a built-in method with --method."
        )
    entry, kind = stored.entry, _scorer_class(stored)
    parts = parts_of(stored)
    raw = load_raw(parts["raw"])
    normalisers = [METHODS[task][each.method].fit(raw, each.size) for each in rows]
    settings = _settings(stored) | {"seed": entry["provenance"]["seed"]}
    scorer = kind.of_run(parts, settings, needs_of(normalisers, fusion, name), tests)
    source = "audio" if kind.hears_audio else digest_of(settings["vectors"])
    spread = 1.0 if raw.watchlist is None else OPEN_SET.spread(raw.watchlist)
    return BundledSystem(settings["type"], source, scorer, normalisers, spread)


def _chosen_row(
    results: Path,
    experiment: str,
    system: str | None,
    variant: str | None,
    method: str | None,
    size: int | None,
    repeat: int,
) -> tuple[StoredRun, Candidate]:
    if system is None and variant is None:
        system, variant = recommended_system(results, experiment)
    stored = find_run(results, experiment, system, variant, repeat)
    entry = stored.entry
    if "provenance" not in entry:
        raise ScorenormError(
            f"{results} was written by an earlier scorenorm, which did not record all that a "
            "bundle needs. Run the same config again, then bundle it."
        )
    if not _settings(stored).get("of"):
        _scorer_class(stored)  # the first thing to say, if it has none
    conclusion = stored.artifact(entry["conclusion"])

    def own(table: str, *keys: str) -> list[dict[str, Any]]:
        keys = ("system", "variant", *keys)
        return [each for each in conclusion.json(table) if all(each[k] == entry[k] for k in keys)]

    [recommended] = own("recommendation")
    if method is None and (method := recommended["method"]) is None:
        raise ScorenormError(
            f"these results recommend no method. {recommended['note']} Name one with --method."
        )
    if size is None:
        column = "held_out_cohort_size" if entry.get("tuning") else "cohort_size"
        sizes = {each["method"]: each[column] for each in own("best", "repeat")}
        if "conditions" in conclusion:  # which the results of version 0.1.0 lack
            sizes |= {each["method"]: each["cohort_size"] for each in own("conditions", "repeat")}
        size = (sizes | {recommended["method"]: recommended["cohort_size"]}).get(method)
    if method != "none" or size is not None:  # the baseline is there even if it was not listed
        size = stored.row(method, size)[1]
    return stored, Candidate(method, size)


def _require_same_scores(
    bundle: Bundle, models: Indices, sample: Indices, expected: Vector, spread: float
) -> None:
    """Score a few of the benchmark's trials as a service would, in case the code has changed."""
    tests = bundle.sample_tests(sample)
    advice = "Run the same config again, then bundle it."
    if plugins_in(bundle.fusion):
        advice = (
            "A service gives a plug-in one call at a time, and in its tables only `duration`, the "
            "call's `condition` and the experiment's `quality` columns. Make `apply` rely on no "
            "more, and run the config again."
        )
    try:
        scores = [
            bundle.score([test], Pairs(models[place, None], np.zeros(1, int)))[1][0]
            for place, test in enumerate(tests)
        ]
    except ScorenormError as error:
        raise ScorenormError(f"{error} {advice}") from error
    # Not all need agree, since rounding may swap two members that tie for the last place.
    if np.isclose(scores, expected, 1e-2, 1e-2 * spread).mean() < 0.9:
        raise ScorenormError(
            f"this scorenorm does not reproduce the stored scores of `{bundle.method}`. {advice}"
        )


def _warn_if_unsafe(bundle: Bundle, nontargets: int) -> None:
    if bundle.provenance["synthetic"]:
        warn("This bundle comes from synthetic speech, so its threshold does not suit real voices.")
    rate, open_set = bundle.false_alarm_rate, TASKS[bundle.task].has_watchlist
    if shortage := bundle.labels.shortage(rate) if open_set else too_few_for_rate(nontargets, rate):
        warn(shortage)
