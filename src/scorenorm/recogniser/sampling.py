"""The tests that a bundle keeps as its sample: the benchmark's, stressed ones, and its cohort."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Vector
from scorenorm.audio.conditions import CLEAN
from scorenorm.calibration.inputs import COHORT_MEAN, FusionInput
from scorenorm.errors import ScorenormError, WarningTally
from scorenorm.evaluation.columns import quality_column
from scorenorm.evaluation.fusion_inputs import stored_coordinates
from scorenorm.evaluation.scored_run import ScoredRun
from scorenorm.evaluation.stored_results import StoredRun
from scorenorm.protocols.heard import Heard, as_heard
from scorenorm.protocols.trials import Trials
from scorenorm.recogniser.bundle import Bundle, Test
from scorenorm.recogniser.corrections import reference_models, tried
from scorenorm.recogniser.measures import Measures
from scorenorm.recogniser.sample import Origin, SampleLabels, spread_over
from scorenorm.recogniser.sample_scores import MOST_TRIED
from scorenorm.scores import MISIDENTIFIED, NONTARGET, TARGET, Decisions
from scorenorm.seeds import derive_seed
from scorenorm.store.artifact import Artifact

# The most that an open set's sample holds of strangers; of the enrolled, a quarter of that.
MOST_TESTS = 20_000
MOST_SECONDS = 4 * 3600  # where the system keeps frames
ENOUGH_PEOPLE = 100  # with fewer, the cohort's speakers serve as strangers too
FOLDS = 20
# In deviations: how far the upper decile of the cohort's scores may lie from the strangers'.
FARTHEST = 0.3


class Sampling(NamedTuple):
    rate: float
    open_set: bool
    frames: bool

    def tests(
        self, trials: Trials, decisions: Decisions, raws: Sequence[Artifact], share: float = 1
    ) -> Indices:
        """Those with speech: all of them or, past the limits, a draw that depends on their ids."""
        side, kept = trials.tests, []
        order = np.argsort([derive_seed("sample", name) for name in side.ids])
        if (heard := Heard.load(raws)) is not None:
            order = order[heard.tests[order] > 0]
        most, parts = max(MOST_TESTS, 100 / self.rate), [(order, MOST_TRIED / MOST_TESTS)]
        if self.open_set:
            unknown = decisions.label[order] == NONTARGET
            parts = [(order[unknown], 1.0), (order[~unknown], 0.25)]
        for tests, part in parts:
            tests = tests[: int(share * part * most)]
            seconds: Vector = np.cumsum(np.array(side.seconds)[tests])
            kept.append(tests[seconds <= share * part * MOST_SECONDS] if self.frames else tests)
        return np.sort(np.concatenate(kept))


def labels_of(run: ScoredRun, tests: Indices, margin: float, *, open_set: bool) -> SampleLabels:
    trials, decisions = run.trials, run.decisions
    speakers, models = np.array(trials.tests.speakers)[tests], trials.models
    known = decisions.test[np.isin(decisions.label, (TARGET, MISIDENTIFIED))]
    return SampleLabels(
        speakers=speakers,
        unknown=~np.isin(tests, known) if open_set else ~np.isin(speakers, models.speakers),
        conditions=np.array(trials.tests.conditions, str)[tests],
        origins=np.full(len(tests), Origin.BENCHMARK.value),
        folds=np.full(len(tests), -1),
        model_speakers=np.array(models.speakers),
        model_samples=np.array([len(models.utterances.get(name, [name])) for name in models.ids]),
        margin=margin,
    )


def with_stressed(
    bundle: Bundle,
    stored: StoredRun,
    members: dict[str, StoredRun],
    inputs: list[FusionInput],
    sampling: Sampling,
) -> Bundle:
    """All conditions together take at most as much room as the benchmark's own tests."""
    pairs = [pair for pair in stored.stressed() if pair[0] == CLEAN]
    for pair in pairs:
        run, own = (
            stored.stressed()[pair],
            {n: each.stressed()[pair] for n, each in members.items()},
        )
        parts = {name: parts_of(each) for name, each in own.items()}
        raws, trials = [each["raw"] for each in parts.values()], run.trials()
        chosen = sampling.tests(trials, run.decisions(), raws, 1 / len(pairs))
        calls = {
            n: each.scorer.tests_of_run(parts[n], chosen) for n, each in bundle.systems.items()
        }
        measures = measures_of(inputs, own, as_heard(trials, *raws), chosen).of_sample
        tests = [
            Test({name: each[place] for name, each in calls.items()}, values)
            for place, values in enumerate(measures)
        ]
        speakers = [trials.tests.speakers[test] for test in chosen]
        bundle = bundle.with_tests(tests, speakers, pair[1], Origin.STRESS)
    return bundle


def with_cohort_as_strangers(bundle: Bundle, stored: StoredRun) -> Bundle:
    """In each condition where the cohort's speakers, left out of it, score as strangers do.

    Means of long speech score higher, and the speakers that a back end was trained on lower.
    """
    labels = bundle.labels
    people = labels.people(labels.strangers if bundle.has_watchlist else labels.plain)
    if bundle.fusion or not 0 < people < ENOUGH_PEOPLE:  # a fusion weighs what a member lacks
        return bundle
    system = bundle.systems[""]
    calls, speakers = system.scorer.members_of_run(parts_of(stored))
    if len(distinct := np.unique(speakers)) < 3:
        return bundle
    used = np.isin(speakers, spread_over(distinct, 2 * ENOUGH_PEOPLE))
    names = np.where(used, [f"cohort {speaker}" for speaker in speakers], "")
    conditions = np.array([call.condition for call in calls])
    named = system._replace(member_names=names) if len(system.member_names) else system
    grown, stressed = replace(bundle, systems={"": named}), labels.origins == Origin.STRESS
    for condition in np.unique(conditions[used]).tolist():
        own = np.flatnonzero(used & (conditions == condition))
        origin = Origin.STRESS if condition in labels.conditions[stressed] else Origin.BENCHMARK
        tests = [Test({"": calls[member]}, np.empty(0)) for member in own]
        grown = grown.with_tests(
            tests, names[own].tolist(), condition, origin, speakers[own] % FOLDS
        )
    with WarningTally(silent=True):
        trial = tried(grown, reference_models(grown)[:32])
    labels, kept = grown.labels, grown.labels.folds < 0
    for condition in np.unique(conditions[used]).tolist():
        alike, added = labels.conditions == condition, labels.folds >= 0
        sides = (side[trial.tests] for side in (alike & added, alike & ~added))
        theirs, others = (trial.scores[side][~trial.targets[side]] for side in sides)
        if len(theirs) and len(others):
            gap = np.quantile(theirs, 0.9) - np.quantile(others, 0.9)
            kept |= alike & (abs(gap) <= FARTHEST * others.std())
    return grown.keeping(np.ones(len(grown.speakers), bool), kept)


def parts_of(stored: StoredRun) -> dict[str, Any]:
    entry = stored.entry
    try:
        return stored.opened(entry["parts"] | {key: entry[key] for key in ("protocol", "raw")})
    except ScorenormError as error:  # a plain run restores only what the tables need
        raise ScorenormError(f"{error} For that, add `--forcerun scores gather`.") from None


def measures_of(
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
