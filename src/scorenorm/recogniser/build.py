"""Make a bundle from one row of a results folder."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from scorenorm.arrays import Indices, Vector
from scorenorm.backends.embedded import load_raw
from scorenorm.calibration.fusion import Fusion
from scorenorm.calibration.inputs import COHORT_MEAN, FusionInput
from scorenorm.calibration.threshold import Threshold
from scorenorm.errors import ScorenormError, warn
from scorenorm.evaluation.columns import quality_column
from scorenorm.evaluation.final_fit import fit_row
from scorenorm.evaluation.fusion_inputs import stored_coordinates
from scorenorm.evaluation.scored_run import Candidate, ScoredRun
from scorenorm.evaluation.stored_results import StoredRun, find_run, finished_receipt
from scorenorm.metrics.summary import too_few_for_rate
from scorenorm.norms.catalogue import METHODS
from scorenorm.norms.families.plugin import is_plugin
from scorenorm.norms.stack import plugins_in
from scorenorm.protocols.heard import Heard, as_heard
from scorenorm.protocols.trials import Trials
from scorenorm.recogniser.bundle import Bundle, Test
from scorenorm.recogniser.measures import Measures
from scorenorm.recogniser.plugins import supplied
from scorenorm.recogniser.sample import SampleLabels
from scorenorm.recogniser.systems import BundledSystem, needs_of
from scorenorm.scores import NONTARGET, TARGET, Pairs
from scorenorm.seeds import derive_seed
from scorenorm.store.digests import digest_of
from scorenorm.systems.registry import SCORERS, UNBUNDLED
from scorenorm.systems.scorer import Scorer
from scorenorm.systems.speechless import speechless_decisions
from scorenorm.tasks.registry import OPEN_SET, TASKS

# The most that the sample holds of strangers; of the enrolled, a quarter of that.
MOST_TESTS = 20_000
MOST_SECONDS = 4 * 3600  # where the system keeps frames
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
    sampled = _sample(run, rate, frames=keeps_frames) if TASKS[task].has_watchlist else checked[:0]
    tests = np.union1d(decisions.test[checked], sampled)
    scores = run.training_scores(row, source)
    nontargets = scores[source.decisions.label == NONTARGET]
    bundle = Bundle(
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
        measures=_measures(inputs, members, as_heard(run.trials, *raws), tests),
        calibrator=calibrator,
        threshold=threshold,
        labels=SampleLabels(
            speakers=np.array(run.trials.tests.speakers)[tests],
            unknown=~np.isin(tests, decisions.test[decisions.label != NONTARGET]),
            model_speakers=np.array(run.trials.models.speakers),
            low_target=float(np.quantile(scores[source.decisions.label == TARGET], 0.25)),
            margin=0.0 if tuning else threshold.value - Threshold.fit(nontargets, rate).value,
        ),
    )
    expected = run.scores(*row) if tuning else scores
    places = np.searchsorted(tests, decisions.test[checked])
    _require_same_scores(
        bundle, decisions.model[checked], places, expected[checked], expected.std()
    )
    bundle = bundle.keeping(np.ones(len(bundle.speakers), bool), np.isin(tests, sampled))
    if TASKS[task].has_watchlist and len(source.trials.models) != len(bundle.speakers):
        warn(
            f"The published threshold is for the {len(source.trials.models):,} enrolled in the "
            f"experiment named by `tune_on`. This bundle has {len(bundle.speakers):,}, so it gets "
            "its own, from this experiment's strangers."
        )
        bundle = bundle.refitted(first_new=len(bundle.speakers))
    _warn_if_unsafe(bundle, len(nontargets))
    return bundle


def _settings(stored: StoredRun) -> dict[str, Any]:
    return stored.entry["provenance"]["system_settings"]


def _scorer_class(stored: StoredRun) -> type[Scorer]:
    if (kind := _settings(stored)["type"]) not in SCORERS:
        raise ScorenormError(
            f"system `{stored.entry['system']}` cannot be bundled: {UNBUNDLED[kind]}"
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
    try:
        parts = stored.opened(entry["parts"] | {key: entry[key] for key in ("protocol", "raw")})
    except ScorenormError as error:  # a plain run restores only what the tables need
        raise ScorenormError(f"{error} For that, add `--forcerun scores gather`.") from None
    raw = load_raw(parts["raw"])
    normalisers = [METHODS[task][each.method].fit(raw, each.size) for each in rows]
    settings = _settings(stored) | {"seed": entry["provenance"]["seed"]}
    scorer = kind.of_run(parts, settings, needs_of(normalisers, fusion, name), tests)
    source = "audio" if kind.hears_audio else digest_of(settings["vectors"])
    spread = 1.0 if raw.watchlist is None else OPEN_SET.spread(raw.watchlist)
    return BundledSystem(settings["type"], source, scorer, normalisers, spread)


def _measures(
    inputs: list[FusionInput], members: dict[str, StoredRun], trials: Trials, tests: Indices
) -> Measures:
    def sides_of(each: FusionInput) -> Sequence[Vector]:
        if not each.of_vectors:
            return quality_column(trials, each.measure)
        raw = members[each.system].artifact(members[each.system].entry["raw"])
        if each.axis is not None:
            return stored_coordinates(raw, each.system)[each]
        return [raw.array(f"embedded/{side}_lengths") for side in ("model", "test")]

    measures = [each for each in inputs if each.measure not in ("", COHORT_MEAN)]
    used = list(dict.fromkeys(each._replace(side="") for each in measures))
    of_both = {each._replace(side="") for each in measures if each.side != "test"}
    of_models, of_tests = (
        np.full((len(s), len(used)), np.nan) for s in (trials.models, trials.tests)
    )
    for column, each in enumerate(used):
        models, of_tests[:, column] = sides_of(each)
        of_models[:, column] = models if each in of_both else np.nan
    return Measures.fit([each.name for each in used], of_models, of_tests, tests)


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
        system, variant = _overall(results, experiment)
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
        size = (sizes | {recommended["method"]: recommended["cohort_size"]}).get(method)
    if method != "none" or size is not None:  # the baseline is there even if it was not listed
        size = stored.row(method, size)[1]
    return stored, Candidate(method, size)


def _overall(results: Path, experiment: str) -> tuple[str | None, str | None]:
    """The system and variant that are recommended among several, if there is one such choice."""
    for entry in finished_receipt(results).scores:
        if entry["experiment"] == experiment and "conclusion" in entry:
            chosen = StoredRun(results, entry).artifact(entry["conclusion"]).json("overall")
            return (chosen[0]["system"], chosen[0]["variant"]) if len(chosen) == 1 else (None, None)
    return None, None


def _sample(run: ScoredRun, rate: float, *, frames: bool) -> Indices:
    """An open set's tests: all of them or, past the limits, a draw that depends on their ids."""
    side, kept = run.trials.tests, []
    order = np.argsort([derive_seed("sample", name) for name in side.ids])
    unknown = run.decisions.label[order] == NONTARGET
    for tests, share in (order[unknown], 1.0), (order[~unknown], 0.25):
        tests = tests[: int(share * max(MOST_TESTS, 100 / rate))]
        seconds: Vector = np.cumsum(np.array(side.seconds)[tests])
        kept.append(tests[seconds <= share * MOST_SECONDS] if frames else tests)
    return np.concatenate(kept)


def _require_same_scores(
    bundle: Bundle, models: Indices, sample: Indices, expected: Vector, spread: float
) -> None:
    """Score a few of the benchmark's trials as a service would, in case the code has changed."""
    calls = {name: each.scorer.sample_calls(sample) for name, each in bundle.systems.items()}
    tests = [
        Test({name: own[place] for name, own in calls.items()}, measures)
        for place, measures in enumerate(bundle.measures.of_sample[sample])
    ]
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
