"""Make a bundle from one row of a results folder."""

from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from scorenorm.arrays import Indices, Vector
from scorenorm.backends.embedded import load_raw
from scorenorm.calibration.inputs import TEST_DURATION, FusionInput
from scorenorm.errors import ScorenormError, warn
from scorenorm.evaluation.final_fit import fit_row
from scorenorm.evaluation.scored_run import Candidate, ScoredRun
from scorenorm.evaluation.stored_results import StoredRun, find_run, finished_receipt
from scorenorm.metrics.summary import too_few_for_rate
from scorenorm.norms.catalogue import QMF
from scorenorm.norms.normaliser import Normaliser
from scorenorm.norms.plugin import is_plugin
from scorenorm.recogniser.bundle import Bundle, SampleLabels, needs_of
from scorenorm.scores import NONTARGET, TARGET
from scorenorm.seeds import derive_seed
from scorenorm.systems.registry import SCORERS, UNBUNDLED
from scorenorm.systems.scorer import Claims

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
) -> Bundle:
    """What is not named is taken from the recommendation."""
    stored, row = _chosen_row(results, experiment, system, variant, method, size, repeat)
    entry = stored.entry
    provenance = {key: entry[key] for key in ("experiment", "system", "variant", "repeat")}
    provenance |= entry["provenance"] | {"scorenorm": version("scorenorm")}
    settings = provenance["system_settings"]
    rate, task = (provenance["experiment_settings"][key] for key in ("false_alarm_rate", "task"))
    run, tuning = stored.scored(), stored.tuning()
    calibrator, threshold, fusion = fit_row(run, tuning, *row, rate)

    inputs = [*map(FusionInput.named, fusion.inputs.tolist())] if fusion else [FusionInput(*row)]
    if row.method == QMF or any(each.measure and each != TEST_DURATION for each in inputs):
        raise ScorenormError(
            f"`{row.method}` weighs quality measures, which a bundle does not compute. "
            "Name another method with --method."
        )
    rows = [Candidate(each.method, each.size) for each in inputs if each.method]
    if plugins := [each.method for each in rows if is_plugin(each.method)]:
        raise ScorenormError(
            f"`{plugins[0]}` is a plug-in, and a bundle holds no code. Name a built-in method "
            "with --method; for `fused`, run the experiment without the plug-in."
        )
    raw = load_raw(run.raw)
    normalisers = tuple(Normaliser.fit(raw, task, *each) for each in rows)
    kind, decisions = resolve_name(SCORERS[settings["type"]]), run.decisions
    checked = np.unique(np.linspace(0, len(decisions.test) - 1, CHECKED_TRIALS).astype(int))
    sampled = _sample(run, rate, frames=kind.keeps_frames) if task == "open_set" else checked[:0]
    tests = np.union1d(decisions.test[checked], sampled)
    try:
        parts = stored.opened(entry["parts"] | {key: entry[key] for key in ("protocol", "raw")})
    except ScorenormError as error:  # a plain run restores only what the tables need
        raise ScorenormError(f"{error} For that, add `--forcerun scores`.") from None
    seconds = np.array(run.trials.tests.seconds)
    scores = run.training_scores(row, tuning or run)
    bundle = Bundle(
        task=task,
        method=row.method,
        cohort_size=row.size,
        false_alarm_rate=rate,
        speakers=tuple(run.trials.models.ids),
        provenance=provenance,
        scorer=kind.of_run(
            parts, settings | {"seed": provenance["seed"]}, needs_of(normalisers), tests
        ),
        normalisers=normalisers,
        fusion=fusion,
        calibrator=calibrator,
        threshold=threshold,
        labels=SampleLabels(
            speakers=np.array(run.trials.tests.speakers)[tests],
            strangers=~np.isin(tests, decisions.test[decisions.label != NONTARGET]),
            seconds=seconds[tests],
            target_scores=scores[(tuning or run).decisions.label == TARGET][:MOST_TESTS],
            typical_seconds=float(np.median(seconds)),
        ),
    )
    _require_same_scores(bundle, run, checked, np.searchsorted(tests, decisions.test[checked]))
    bundle = bundle.keeping(np.ones(len(bundle.speakers), bool), np.isin(tests, sampled))
    _warn_if_unsafe(bundle, int(((tuning or run).decisions.label == NONTARGET).sum()))
    return bundle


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
    if (kind := entry["provenance"]["system_settings"]["type"]) not in SCORERS:
        raise ScorenormError(f"system `{entry['system']}` cannot be bundled: {UNBUNDLED[kind]}")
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
        rows = [recommended, *own("best", "repeat")]
        size = next((each["cohort_size"] for each in rows if each["method"] == method), None)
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


def _require_same_scores(bundle: Bundle, run: ScoredRun, trials: Indices, tests: Indices) -> None:
    """Score a few of the benchmark's trials as a service would, in case the code has changed."""
    claims = Claims(run.decisions.model[trials], np.arange(len(trials)))
    raw = bundle.scorer.score(bundle.scorer.sample_calls(tests), claims)
    for normaliser in bundle.normalisers:
        stored = run.scores(normaliser.method, normaliser.size)
        close = np.isclose(normaliser.apply(raw), stored[trials], 1e-2, 1e-2 * stored.std())
        if close.mean() < 0.9:  # rounding may swap two members that tie for the last place
            raise ScorenormError(
                f"this scorenorm does not reproduce the stored scores of `{normaliser.method}`. "
                "Run the same config again, then bundle it."
            )


def _warn_if_unsafe(bundle: Bundle, nontargets: int) -> None:
    if bundle.provenance["synthetic"]:
        warn("This bundle comes from synthetic speech, so its threshold does not suit real voices.")
    if shortage := bundle.shortage() or too_few_for_rate(nontargets, bundle.false_alarm_rate):
        warn(shortage)
