"""What an open set's full table of scores tells beyond its winners."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Mask, Vector
from scorenorm.errors import ScorenormWarning
from scorenorm.evaluation.scored_run import ScoredRun
from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.metrics.summary import summarise
from scorenorm.norms.apply import apply_method
from scorenorm.norms.catalogue import METHODS
from scorenorm.norms.needs import Need
from scorenorm.scores import NONTARGET, TARGET, Decisions, RawScores
from scorenorm.seeds import shuffled
from scorenorm.tasks.registry import OPEN_SET

MOST_LISTS = 8  # of one length
MOST_PAIRS = 2_000_000
_WITHOUT_COHORT = {
    name
    for name, method in METHODS[OPEN_SET.name].items()
    if method.needs <= {Need.WORLD, Need.WATCHLIST, Need.CLOSENESS}
}


def watchlist_records(
    run: ScoredRun, raw: RawScores, sizes: Mapping[str, int | None], seed: int
) -> Iterator[dict[str, Any]]:
    """Errors on shorter watchlists, pooled over several of each length.

    The unknown speakers stay, the tests of speakers taken off the list go, and a method's size is
    cut to what the list allows.
    """
    order = shuffled(set(run.trials.models.speakers), seed, "watchlist")
    place_of = {name: place for place, name in enumerate(order)}
    places = np.array([place_of[name] for name in run.trials.models.speakers])
    sizes = {"none": None} | {name: k for name, k in sizes.items() if name in _WITHOUT_COHORT}
    for enrolled in _lengths(len(order)):
        starts = range(0, len(order), enrolled)[:MOST_LISTS]
        # Of two scores, the higher always stands one deviation above their mean.
        usable = {name: size for name, size in sizes.items() if (name, enrolled) != ("tnorm", 2)}
        lists = ((places - at) % len(order) < enrolled for at in starts)
        with warnings.catch_warnings(action="ignore", category=ScorenormWarning):
            if enrolled == len(order):  # which the run has scored already
                scored = [[run.decisions.label, *(run.scores(*row) for row in usable.items())]]
            else:
                scored = [_labelled_scores(_shortened(run, raw, each), usable) for each in lists]
            labels, *by_method = map(np.concatenate, zip(*scored, strict=True))
            if (labels == NONTARGET).all():
                continue
            summaries = [summarise(scores, labels, open_set=True) for scores in by_method]
        for (method, size), summary in zip(usable.items(), summaries, strict=True):
            yield {"method": method, "cohort_size": size, "enrolled": enrolled, **summary}


def as_verification(run: ScoredRun, raw: RawScores) -> tuple[Vector, Indices, TrialSpeakers]:
    """Scores, labels and speakers if each test were checked against one claimed model.

    Enrolled speakers meet their own model, and unknown ones each model in turn. The world's score
    is subtracted where there is one.
    """
    assert raw.watchlist is not None
    trials, models = run.trials, len(run.trials.models)
    unknown = run.decisions.test[run.decisions.label == NONTARGET]
    models_each = int(np.clip(MOST_PAIRS // len(unknown), 1, models))
    test = np.concatenate([trials.test, np.repeat(unknown, models_each)])
    model = np.concatenate([trials.model, np.arange(len(unknown) * models_each) % models])
    labels = np.where(np.arange(len(test)) < len(trials.test), TARGET, NONTARGET)
    scores = raw.watchlist[test, model] - (0 if raw.world is None else raw.world[test])
    speakers = TrialSpeakers.of_sides(trials.models.speakers, trials.tests.speakers, model, test)
    return scores.astype(np.float64), labels, speakers


def _lengths(speakers: int) -> list[int]:
    grid = [step * 10**decade for decade in range(len(str(speakers))) for step in (1, 2, 5)]
    return [length for length in (*(n for n in grid if n < speakers), speakers) if length > 1]


def _shortened(run: ScoredRun, raw: RawScores, listed: Mask) -> RawScores:
    assert raw.watchlist is not None
    trials, pairs = run.trials, listed[run.trials.model]
    kept = run.decisions.label == NONTARGET
    kept[trials.test[pairs]] = True
    renumbered = replace(
        trials,
        model=(listed.cumsum() - 1)[trials.model[pairs]],
        test=(kept.cumsum() - 1)[trials.test[pairs]],
    )
    watchlist = raw.watchlist[np.ix_(kept, listed)]
    return RawScores(
        Decisions.of_winners(renumbered, watchlist),
        watchlist,
        closeness=None if raw.closeness is None else raw.closeness[np.ix_(listed, listed)],
        world=None if raw.world is None else raw.world[kept],
    )


def _labelled_scores(raw: RawScores, sizes: Mapping[str, int | None]) -> list[NDArray[Any]]:
    """The labels, then each method's scores. They are small, so only one list's table is held."""
    assert raw.watchlist is not None
    rivals, highest = raw.watchlist.shape[1] - 1, raw.decisions.score
    # A size that takes in all rivals leaves `cn` and `ucn` nothing to rank.
    minus_all = highest - (raw.watchlist.sum(axis=1, dtype=np.float64) - highest) / rivals
    return [raw.decisions.label] + [
        minus_all
        if (size or 0) >= rivals
        else next(apply_method(raw, OPEN_SET.name, name, [size] if size else []))[1]
        for name, size in sizes.items()
    ]
