"""Checks that what is learnt on a tuning run can serve the run that it is used on.

The planner has compared the two systems' settings. These checks need the data.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.backends.embedded import Embedded
from scorenorm.calibration.fusion import Fusion
from scorenorm.calibration.inputs import COHORT_MEAN, DURATION, VECTOR_LENGTH, FusionInput
from scorenorm.calibration.logistic import subsample
from scorenorm.calibration.ranges import FittedRange
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.evaluation.scored_run import ScoredRun
from scorenorm.formats.names import spelt_alike
from scorenorm.norms.evidence import Evidence, Measured
from scorenorm.norms.plugin_fit import PluginFit
from scorenorm.norms.plugin_input import Described
from scorenorm.norms.stack import plugins_in
from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.scores import NONTARGET, TARGET, RawScores
from scorenorm.store.artifact import Artifact

FEWEST_SCORES = 50  # for their percentiles to tell anything
MOST_SCORES = 1_000_000
MOST_SPREAD_RATIO = 2.5
FEWEST_SPEAKERS, MOST_SPEAKERS = 20, 2000  # whose vectors show an extractor's main directions
CLEAR_ALIGNMENT = 0.5
LEAST_SHARED = 0.15  # of the alignment within the experiments


def refuse_overlap(run: Trials, tuning: Trials) -> None:
    alike = spelt_alike(*(each.models.speakers + each.tests.speakers for each in (run, tuning)))
    speakers = [ours if ours == theirs else f"{ours} as {theirs}" for ours, theirs in alike.items()]
    tests = sorted(set(run.tests.ids) & set(tuning.tests.ids))
    for kind, shared in ("speakers", speakers), ("tests", tests):
        if shared:
            raise ScorenormError(
                f"the experiment named by `tune_on` shares {len(shared):,} {kind} with this one: "
                f"{a_few(shared)}. Tune on other speakers, or remove `tune_on` to use folds. "
                "If only the names coincide, rename them."
            )


def warn_of_another_watchlist(run: Trials, tuning: Trials) -> None:
    ours, theirs = len(run.models), len(tuning.models)
    if run.open_set and ours != theirs:
        warn(
            f"The experiment named by `tune_on` has a watchlist of {theirs:,}, and this one of "
            f"{ours:,}. False alarms grow with the watchlist, so its threshold and calibration do "
            "not hold here. Enrol as many in both, or remove `tune_on` to use folds."
        )


def another_scale(cause: str, remedy: str) -> ScorenormError:
    return ScorenormError(
        f"the experiment named by `tune_on` {cause}, so its scores are not on this one's scale "
        f"and its threshold would not hold. {remedy}, or remove `tune_on` to use folds."
    )


def refuse_another_scale(
    run: ScoredRun,
    tuning: ScoredRun,
    outsiders: Mapping[str, Sequence[Artifact]],
    *,
    uses_cohort: bool,
    other_files: bool,
    labelled: bool = True,
) -> None:
    """The other arguments are those of the planner's `Counterparts`."""
    for role, (first, second) in outsiders.items():
        if load_segments(first, role) != load_segments(second, role):
            remedy = "Give both a `world` that holds the speakers of neither"
            raise another_scale(f"has other speech in its {role}", remedy)
    if other_files:
        refuse_another_source(run, tuning, labelled=labelled)
    if uses_cohort and not _same_cohort(run, tuning):
        raise another_scale("has another cohort", "Give both the same cohort")


def refuse_other_axes(ours: Mapping[str, Matrix], theirs: Mapping[str, Matrix]) -> None:
    """Each holds the condition axes by system. Those of one training set are always the same."""
    for system, axes in ours.items():
        if axes.shape != theirs[system].shape or not np.allclose(axes, theirs[system], atol=1e-3):
            cause = "has another cohort, from which `condcal` takes its directions"
            raise another_scale(cause, "Give both the same `cohort` and `cohort_speakers`")


def refuse_lacking_columns(
    plugin: str, scores: Callable[[RawScores], Vector], ours: RawScores, theirs: RawScores
) -> None:
    """A plug-in's `scores` of the tuning run must not rest on a column that is blank here."""
    assert isinstance(ours, Described) and isinstance(theirs, Described)
    narrowed, lacking = theirs.described_as(ours)
    if not lacking:
        return
    expected = scores(theirs)
    with suppress(ScorenormError):
        if np.allclose(scores(narrowed), expected):
            return
    raise ScorenormError(
        f"method `{plugin}` gives other scores without columns that only the experiment named by "
        f"`tune_on` has, among {a_few(lacking, shown=9)}, so that one's calibration would not "
        "hold. Add those that it reads to `speakers`, or the cohort's to `cohort_speakers`."
    )


def refuse_fits_lacking_columns(fusion: Fusion, ours: Evidence, theirs: Evidence) -> None:
    """The same for the trained plug-ins in a fit."""
    sample = theirs.of(subsample(np.arange(len(theirs.decisions.label))))

    def scores(plugin: PluginFit, raw: RawScores) -> Vector:
        return plugin.apply(replace(sample, raw_of=lambda _: raw))

    for each in plugins_in(fusion):
        raws = ours.raw_of(each.system), theirs.raw_of(each.system)
        refuse_lacking_columns(each.name, partial(scores, each), *raws)


def refuse_far_measures(
    run: ScoredRun, inputs: Iterable[FusionInput], ours: Measured, theirs: Measured
) -> None:
    """Weights hold only near the quality measures of the tuning run, as in a bundle."""
    weighed = {each._replace(side=""): each.side for each in inputs if each.measure}
    for key, used in weighed.items():
        if key.measure == COHORT_MEAN or key.axis is not None:  # no unit can be mistaken
            continue
        heard = "heard/tests" in run.raw and key.measure in (DURATION, VECTOR_LENGTH)
        first = int(used == "test")  # of the models and the tests
        known = np.concatenate(theirs[key][first:])
        for side, values in [*zip((run.trials.models, run.trials.tests), ours[key], strict=True)][
            first:
        ]:
            of_tests = side is run.trials.tests
            spread = of_tests and (key.measure == DURATION or np.ptp(theirs[key][1]) > 0)
            fitted = theirs[key][1] if spread else known
            near = FittedRange.of(key.measure, fitted)
            order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
            # One long recording or enrolment is no mistake, so there only the middle one counts.
            lenient = heard or (key.measure == DURATION and not of_tests)
            for place in order[[len(order) // 2] if lenient else [0, -1]]:
                try:
                    near.require_near(values[place])
                except ScorenormError as error:
                    raise ScorenormError(
                        f"{side.ids[place]!r} is unlike the experiment named by `tune_on`: {error}"
                    ) from None


def refuse_another_source(run: ScoredRun, tuning: ScoredRun, *, labelled: bool = True) -> None:
    """For scores or vectors from two files, of which no setting says what made them.

    Only gross differences are refused, since other speech also moves scores.
    """
    remedy = "Use one system for both; if it is one already, put both in one file"
    if "embedded/vectors" in run.raw:
        pair = _speaker_differences(run), _speaker_differences(tuning)
        if pair[0].shape[1] != pair[1].shape[1]:
            raise another_scale("has vectors of another length", "Use one extractor for both")
        if _have_unrelated_axes(*pair):
            raise another_scale("has vectors that vary along unrelated directions", remedy)
    samples = _impostor_scores(run), _impostor_scores(tuning)
    if min(map(len, samples)) < FEWEST_SCORES:
        return
    lows, highs = np.transpose([np.quantile(each, [0.05, 0.95]) for each in samples])
    ours, theirs = highs - lows
    widest, targets = theirs, tuning.decisions.score[tuning.decisions.label == TARGET]
    if not labelled and len(targets):  # any share of the run's trials may be targets
        widest = np.ptp([lows[1], highs[1], *np.quantile(targets, [0.05, 0.95])])
    apart = lows.max() > highs.min()
    if apart or ours > MOST_SPREAD_RATIO * widest or theirs > MOST_SPREAD_RATIO * ours:
        here, there = (f"{low:.3g} to {high:.3g}" for low, high in zip(lows, highs, strict=True))
        cause = f"has 90 % of its impostors' raw scores from {there}, against {here} here"
        raise another_scale(cause, remedy)


def _impostor_scores(run: ScoredRun) -> Vector:
    """In an open set, unknown speakers' on all models: their highest grow with the watchlist."""
    nontarget = run.decisions.label == NONTARGET
    if not run.trials.open_set:
        return run.decisions.score[nontarget]
    tests = run.decisions.test[nontarget]
    step = 1 + len(tests) * len(run.trials.models) // MOST_SCORES
    return run.raw.array("watchlist")[tests[::step]].ravel()


def _speaker_differences(run: ScoredRun) -> Matrix:
    """Unit vectors between disjoint pairs of speakers. They are independent, and have no mean."""
    embedded, trials = Embedded.load(run.raw), run.trials
    rows = np.r_[embedded.test_rows, embedded.model_rows]
    speakers = trials.tests.speakers + trials.models.speakers
    one_each = {name: place for place, name in enumerate(speakers)}
    # Shuffled, since without labels each id is a speaker, and neighbours are often one person.
    places = np.random.default_rng(0).permutation([*one_each.values()])
    vectors = embedded.vectors[rows[places[:MOST_SPEAKERS]]].astype(np.float64)
    differences = vectors[1::2] - vectors[:-1:2]
    lengths = np.linalg.norm(differences, axis=1)
    return differences[lengths > 0] / lengths[lengths > 0, None]


def _have_unrelated_axes(ours: Matrix, theirs: Matrix) -> bool:
    """An extractor spreads any speakers along the same main directions, and another along others.

    The alignment of two sets is their mean squared cosine over that of chance, minus 1.
    """
    if 2 * min(len(ours), len(theirs)) < FEWEST_SPEAKERS:
        return False

    def alignment(cosines: Vector) -> float:
        return float(ours.shape[1] * np.mean(cosines**2) - 1)

    within = min(alignment((x @ x.T)[np.triu_indices(len(x), 1)]) for x in (ours, theirs))
    return within > CLEAR_ALIGNMENT and alignment(ours @ theirs.T) < LEAST_SHARED * within


def _same_cohort(run: ScoredRun, tuning: ScoredRun) -> bool:
    """As far as the raw scores show: by size, and by the members' names, vectors or scores."""
    if "cohort_size" in run.raw:  # the prompted task, whose cohort is of the evaluation corpus
        return run.raw.json("cohort_size") == tuning.raw.json("cohort_size")
    if "cohort/ids" in run.raw and run.raw.json("cohort/ids") != tuning.raw.json("cohort/ids"):
        return False
    # A cohort of vectors is not loaded whole, since that reads all the trials' vectors too.
    for name in "embedded/members", "cohort/members", "cohort/speakers":
        if name in run.raw and name in tuning.raw:
            first, second = (each.raw.array(name) for each in (run, tuning))
            if len(first) != len(second) or first.ndim == 1:
                return len(first) == len(second)
            return np.allclose(np.sort(first[:, 0]), np.sort(second[:, 0]), rtol=1e-4, atol=1e-5)
    held = "embedded/members", "cohort/speakers"
    return not any(name in each.raw for name in held for each in (run, tuning))
