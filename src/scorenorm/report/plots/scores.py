"""Plots of the scores themselves: an open set's distributions, and one utterance by phone."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from matplotlib.axes import Axes

from scorenorm.arrays import Vector
from scorenorm.norms.phonetic import phone_profile
from scorenorm.protocols.trials import Trials
from scorenorm.report.plots.sheet import Sheet, named, seaborn
from scorenorm.report.plots.style import BLUE, GREY, VERMILION
from scorenorm.report.plots.subject import Plot, Subject
from scorenorm.scores import NONTARGET, TARGET, Decisions, RawScores

_BINS = 50
_MOST_PAIRS = 500_000  # more would not change a histogram
_MOST_PHONES = 28


@lru_cache(1)  # two plots show them
class _OpenSetScores:
    """A watchlist's scores by kind, minus the world model's where there is one."""

    def __init__(self, subject: Subject) -> None:
        raw, watchlist = (
            RawScores.load(subject.raw, with_watchlist=False),
            subject.raw.array("watchlist"),
        )
        trials = Trials.load(subject.protocol)
        pairs, models = watchlist.size, watchlist.shape[1]
        world = np.zeros(len(watchlist)) if raw.world is None else raw.world
        own = np.ravel_multi_index((trials.test, trials.model), watchlist.shape)
        picked = np.random.default_rng(0).choice(pairs, min(pairs, _MOST_PAIRS), replace=False)
        test, model = np.divmod(picked[~np.isin(picked, own)], models)
        self.targets = watchlist[trials.test, trials.model] - world[trials.test]
        self.nontargets = watchlist[test, model] - world[test]
        self.sampling = (
            f" Non-target scores are from a random {_MOST_PAIRS:,} of the {pairs:,} pairs."
            if pairs > _MOST_PAIRS
            else ""
        )
        self.identified = raw.relative_scores[raw.decisions.label == TARGET]
        self.unknown = raw.relative_scores[raw.decisions.label == NONTARGET]
        self.axis = "Raw score" if raw.world is None else "Score minus the world model's"


def both_tasks(subject: Subject) -> Plot:
    scores = _OpenSetScores(subject)
    sheet = Sheet((2.5, 2.5), 2.4, gap=0.25)
    left, right = sheet.panels
    right.sharey(left)
    right.tick_params(labelleft=False)
    edges = _edges([scores.targets, scores.nontargets, scores.identified, scores.unknown])
    for panel, title, true, false in (
        (left, "Verification", scores.targets, scores.nontargets),
        (right, "Open set, second stage", scores.identified, scores.unknown),
    ):
        _density(panel, true, edges, BLUE, "True speaker")
        _density(panel, false, edges, VERMILION, "Impostor")
        panel.set(title=title, xlabel=scores.axis)
    caption = (
        "In verification, every test meets every model. In the open set, only a test's highest "
        "score counts: correctly identified tests against unknown speakers' tests. The more "
        "the two distributions overlap, the harder the task."
    )
    return sheet, caption + scores.sampling


def maxima(subject: Subject) -> Plot:
    scores = _OpenSetScores(subject)
    sheet = Sheet(height=2.4)
    (panel,) = sheet.panels
    edges = _edges([scores.nontargets, scores.unknown])
    _density(panel, scores.nontargets, edges, GREY, "All non-target scores")
    _density(panel, scores.unknown, edges, VERMILION, "Unknown speakers' maxima")
    panel.set(xlabel=scores.axis)
    caption = (
        "Z-norm and T-norm standardise the distribution of all non-target scores, but an "
        "open-set threshold meets only the highest score of each unknown speaker's test."
    )
    return sheet, caption + scores.sampling


def phones_of_an_utterance(subject: Subject) -> Plot:
    decisions, trials = Decisions.load(subject.raw), Trials.load(subject.protocol)
    targets = np.flatnonzero(decisions.label == TARGET)
    trial = int(targets[np.argsort(decisions.score[targets], kind="stable")[len(targets) // 2]])
    profile = phone_profile(subject.raw, trial)
    phones, claimed, cohort = (np.asarray(part)[..., :_MOST_PHONES] for part in profile)
    sheet = Sheet((max(3.6, 0.15 * len(phones)),), 2.5)
    (panel,) = sheet.panels
    places = np.arange(len(phones))
    panel.plot(places, claimed, "o-", color=BLUE, zorder=3, **named("True speaker"))
    dots = {"x": np.tile(places, len(cohort)), "y": cohort.ravel(), "color": GREY, "ax": panel}
    sns = seaborn()
    sns.scatterplot(**dots, s=5, linewidth=0, legend=False, **named(f"{len(cohort)} cohort models"))
    sns.lineplot(**dots, errorbar=_band, linewidth=0.8, legend=False, **named("Their mean ± s.d."))
    panel.set_xticks(places, phones, size=7.5, rotation=90 if len(phones) > 14 else 0)
    panel.grid(False, axis="x")
    panel.set(xlabel="Phone", ylabel="Log-likelihood ratio per frame")
    cut = f", cut to its first {len(phones)} phones" if len(phones) < len(profile[0]) else ""
    caption = (
        f"Utterance {trials.tests.ids[decisions.test[trial]]}, the target trial with the median "
        f"score{cut}. T-norm at phone level standardises each phone by its own grey band; T-norm "
        "at utterance level uses one mean and one standard deviation for all."
    )
    return sheet, caption


def _band(scores: Vector) -> Vector:
    """As T-norm computes it: seaborn's own standard deviation would divide by n - 1."""
    return np.mean(scores) + np.std(scores) * np.array([-1, 1])


def _edges(samples: Sequence[Vector]) -> Vector:
    """Bins over all but the outliers, which would squeeze the rest into a corner."""
    bounds = [np.quantile(sample, [0.002, 0.998]) for sample in samples if len(sample)]
    return np.histogram_bin_edges(np.array(bounds, dtype=float), _BINS)


def _density(panel: Axes, sample: Vector, edges: Vector, colour: str, label: str) -> None:
    look = {"element": "step", "color": colour, "alpha": 0.25, **named(label)}
    counts, _ = np.histogram(sample, edges)  # seaborn would copy the sample many times
    seaborn().histplot(
        x=edges[:-1], weights=counts, bins=list(edges), stat="density", ax=panel, **look
    )
