"""Whatever is chosen or fitted is tested on held-out speakers, which the fit did not see."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Mask, Vector
from scorenorm.evaluation.scored_run import ScoredRun
from scorenorm.evaluation.tuning import refuse_overlap
from scorenorm.metrics.weighted import Counts, Weightings
from scorenorm.scores import MISIDENTIFIED, NONTARGET, TARGET
from scorenorm.seeds import shuffled

FEWEST_SPEAKERS = 4  # behind each class of a fit
FEWEST_TRIALS = 10
MOST_KEPT = 2**24  # fits times trials, up to which splits are made only once


class FitTrials(NamedTuple):
    """The trials of the source that one fit learns from."""

    targets: Indices
    nontargets: Indices


class SpeakerSplits:
    """The fits of a run: one on the tuning run, or else one for each pair of speaker folds.

    A pair's fit sees no trial with a speaker of either fold. In an open set, the speakers of a
    trial are the test's and the winning model's.
    """

    def __init__(self, run: ScoredRun, tuning: ScoredRun | None, *, folds: int, seed: int) -> None:
        self.run, self.tuning, self.source = run, tuning, tuning or run
        self.folds, self._kept = folds, dict[int, FitTrials]()
        self._seen: Counts  # (the source's speakers, fits)
        if tuning is None:
            fold = _speaker_folds(run, folds, seed)
            pairs = np.array(list(combinations(range(folds), 2)))
            self._seen = (fold[:, None, None] != pairs).all(axis=2).astype(np.uint8)
            self.fit_of_trial = _fits_of_trials(run, fold, pairs)
        else:
            refuse_overlap(run.trials, tuning.trials)
            self._seen = np.ones((len(tuning.speakers.names), 1), np.uint8)
            self.fit_of_trial = np.zeros(len(run.decisions.label), np.uint8)
        offered = set(self.source.rows)
        self.rows = [row for row in run.rows if row in offered]  # those that a fit may choose
        self.fits: int = self._seen.shape[1]
        self.held_out = [np.flatnonzero(self.fit_of_trial == fit) for fit in range(self.fits)]
        self.obstacle = next(filter(None, map(self._shortage, self)), "")

    def __iter__(self) -> Iterator[FitTrials]:
        return map(self.split, range(self.fits))

    def split(self, fit: int) -> FitTrials:
        if fit in self._kept:
            return self._kept[fit]
        split = self._split(fit)
        if self.fits * len(self.source.decisions.label) <= MOST_KEPT:
            self._kept[fit] = split
        return split

    def seen(self, fit: int) -> Mask:
        """The source's trials that the fit may see."""
        speakers, seen = self.source.speakers, self._seen[:, fit].astype(bool)
        return seen.take(speakers.of_model) & seen.take(speakers.of_test)

    def _split(self, fit: int) -> FitTrials:
        usable, labels = self.seen(fit), self.source.decisions.label
        return FitTrials(
            np.flatnonzero(usable & (labels == TARGET)),
            np.flatnonzero(usable & (labels == NONTARGET)),
        )

    def weightings(self) -> Weightings:
        """One for each fit, in which the trials that it may see weigh 1."""
        speakers, labels = self.source.speakers, self.source.decisions.label
        classes = labels == TARGET, labels == NONTARGET
        return Weightings(self._seen, speakers.of_test, speakers.of_model, *classes)

    def identified(self) -> Vector:
        """For each fit, the share of its enrolled speakers' tests that have the right winner."""
        labels, seen = self.source.decisions.label, self._seen.astype(np.int64)
        right, enrolled = (
            np.bincount(self.source.speakers.of_test[trials], minlength=len(seen)) @ seen
            for trials in (labels == TARGET, np.isin(labels, (TARGET, MISIDENTIFIED)))
        )
        return right / enrolled

    def _shortage(self, split: FitTrials) -> str:
        speakers = self.source.speakers
        for kind, trials in ("target", split.targets), ("non-target", split.nontargets):
            sides = [speakers.of_test] + [speakers.of_model] * (not self.source.trials.open_set)
            behind = speakers.present(*(side[trials] for side in sides)).sum()
            if behind < FEWEST_SPEAKERS or len(trials) < FEWEST_TRIALS:
                return (
                    f"Too few speakers to hold some out: a fit needs {FEWEST_TRIALS} {kind} trials "
                    f"of {FEWEST_SPEAKERS} speakers, and one has {len(trials):,} of {behind}."
                )
        return ""


def _speaker_folds(run: ScoredRun, folds: int, seed: int) -> Indices:
    """Assign the enrolled speakers in turn, then the others, so that each fold has both."""
    names, enrolled = run.speakers.names, set(run.trials.models.speakers)
    order = sorted(shuffled(names, seed, "folds"), key=lambda name: name not in enrolled)
    fold = {name: place % folds for place, name in enumerate(order)}
    return np.array([fold[name] for name in names], np.uint8)


def _fits_of_trials(run: ScoredRun, fold: Indices, pairs: Indices) -> Indices:
    """A trial within one fold, as every target is, takes each other fold in turn as its second.

    With fits of their own, targets would be scored differently from non-targets, and pooled
    metrics would read the label from the fit.
    """
    folds = pairs.max() + 1
    first, second = fold[run.speakers.of_test], fold[run.speakers.of_model]
    within = np.flatnonzero(first == second)
    within = within[first[within].argsort(kind="stable")]
    second[within] = (first[within] + 1 + np.arange(len(within)) % (folds - 1)) % folds
    fit = np.zeros((folds, folds), np.uint8)
    fit[pairs[:, 0], pairs[:, 1]] = np.arange(len(pairs))
    return (fit + fit.T)[first, second]
