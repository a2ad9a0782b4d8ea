"""Plots of the scores themselves: an open set's distributions, and one utterance by phone."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from scorenorm.arrays import Vector
from scorenorm.norms.phonetic import phone_profile
from scorenorm.protocols.trials import Trials
from scorenorm.report.plots.sheet import Sheet, named
from scorenorm.report.plots.style import BLUE, GREY, VERMILION
from scorenorm.report.plots.subject import Drawn, Subject
from scorenorm.scores import NONTARGET, TARGET, Decisions, RawScores

_BINS = 50
_MOST_PHONES = 28


class OpenSetScores:
    """A watchlist's scores by kind, less the world model's where there is one."""

    def __init__(self, subject: Subject) -> None:
        raw, trials = RawScores.load(subject.raw), Trials.load(subject.protocol)
        assert raw.watchlist is not None, "every open-set system offers it"
        scores = raw.watchlist if raw.world is None else raw.watchlist - raw.world[:, None]
        own = np.zeros(scores.shape, dtype=bool)
        own[trials.test, trials.model] = True
        self.targets, self.nontargets = scores[own], scores[~own]
        self.identified = raw.relative_scores[raw.decisions.label == TARGET]
        self.unknown = raw.relative_scores[raw.decisions.label == NONTARGET]
        self.axis = "Raw score" if raw.world is None else "Score less the world model's"


def verification_and_open_set(subject: Subject) -> Drawn:
    scores = OpenSetScores(subject)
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
    left.set_ylabel("Density")
    sheet.legend(left)
    caption = (
        "The same scores in two tasks. In verification, every test meets every model. In the open "
        "set, only a test's highest score counts: rightly identified tests against unknown "
        "speakers' tests. The more the two distributions overlap, the harder the task."
    )
    return Drawn(sheet, caption)


def nontargets_and_maxima(subject: Subject) -> Drawn:
    scores = OpenSetScores(subject)
    sheet = Sheet(height=2.4)
    (panel,) = sheet.panels
    edges = _edges([scores.nontargets, scores.unknown])
    _density(panel, scores.nontargets, edges, GREY, "All non-target scores")
    _density(panel, scores.unknown, edges, VERMILION, "Unknown speakers' maxima")
    panel.set(xlabel=scores.axis, ylabel="Density")
    sheet.legend(panel)
    caption = (
        "Z-norm and T-norm standardise the distribution of all non-target scores, but an open-set "
        "threshold meets only the highest score of each unknown speaker's test."
    )
    return Drawn(sheet, caption)


def phones_of_an_utterance(subject: Subject) -> Drawn:
    decisions, trials = Decisions.load(subject.raw), Trials.load(subject.protocol)
    targets = np.flatnonzero(decisions.label == TARGET)
    trial = int(targets[np.argsort(decisions.score[targets], kind="stable")[len(targets) // 2]])
    all_phones, claimed, cohort = phone_profile(subject.raw, trial)
    phones, claimed, cohort = (
        all_phones[:_MOST_PHONES],
        *(scores[..., :_MOST_PHONES] for scores in (claimed, cohort)),
    )
    sheet = Sheet((max(3.6, 0.15 * len(phones)),), 2.5)
    (panel,) = sheet.panels
    places = np.arange(len(phones))
    centre, spread = cohort.mean(axis=0), cohort.std(axis=0)
    edges = np.arange(len(phones) + 1) - 0.5
    panel.plot(places, claimed, "o-", color=BLUE, zorder=3, **named("True speaker"))
    dots = np.tile(places, len(cohort)), cohort.ravel()
    panel.plot(*dots, ".", color=GREY, markersize=2.5, **named(f"{len(cohort)} cohort models"))
    band = named("Their mean ± deviation")
    panel.stairs(
        centre + spread, edges, baseline=centre - spread, fill=True, fc=(GREY, 0.25), **band
    )
    panel.set_xticks(places, phones, size=7.5, rotation=90 if len(phones) > 14 else 0)
    panel.grid(False, axis="x")
    panel.set(xlim=edges[[0, -1]], xlabel="Phone", ylabel="Log-likelihood ratio a frame")
    sheet.legend(panel)
    cut = f", cut to its first {len(phones)} phones" if len(phones) < len(all_phones) else ""
    caption = (
        f"Utterance {trials.tests.ids[decisions.test[trial]]}, the target trial with the median "
        f"score{cut}. T-norm at phone level standardises each phone by its own grey band; T-norm "
        "at utterance level uses one mean and one deviation for all."
    )
    return Drawn(sheet, caption)


def _edges(samples: Sequence[Vector]) -> Vector:
    """Bins over all but the outliers, which would squeeze the rest into a corner."""
    bounds = [np.quantile(sample, [0.002, 0.998]) for sample in samples if len(sample)]
    return np.histogram_bin_edges(np.array(bounds, dtype=float), _BINS)


def _density(panel: Axes, sample: Vector, edges: Vector, colour: str, label: str) -> None:
    density = np.histogram(sample, edges)[0] / (max(len(sample), 1) * np.diff(edges))
    panel.stairs(density, edges, fill=True, ec=colour, fc=(colour, 0.25), lw=1, **named(label))
