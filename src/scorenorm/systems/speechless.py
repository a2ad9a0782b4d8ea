"""A bundle does not score a call without speech, so a benchmark never counts one as right."""

from dataclasses import replace
from itertools import compress

import numpy as np

from scorenorm.arrays import Mask
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.protocols.heard import Heard
from scorenorm.protocols.trials import Trials
from scorenorm.scores import MISIDENTIFIED, NONTARGET, TARGET, UNSCORED, Decisions, RawScores


def name_speechless(trials: Trials, heard: Heard, setting: str) -> None:
    """`setting` turns the system's detector off."""
    for kind, side, shares in zip(
        ("models", "tests"), (trials.models, trials.tests), heard, strict=True
    ):
        if not (names := list(compress(side.ids, shares == 0))):
            continue
        if len(names) == len(side):
            raise ScorenormError(
                f"none of the {kind} holds speech: {a_few(names)}. Listen to them, and check the "
                f"channel. To score sound that is not speech, set `{setting}`."
            )
        outcome = (
            "Their scores say nothing about a speaker: remove them"
            if trials.open_set and kind == "models"
            else "Their target trials count as errors, and their non-target trials are left out"
        )
        warn(
            f"{len(names):,} of {len(side):,} {kind} hold too little speech: "
            f"{a_few(names, shown=20)}. {outcome}."
        )


def speechless_decisions(decisions: Decisions, heard: Heard | None, *, models: bool = True) -> Mask:
    """Those whose test, or with `models` either side, holds too little speech."""
    if heard is None:
        return np.zeros(len(decisions.test), bool)
    return (heard.tests == 0)[decisions.test] | ((heard.models == 0)[decisions.model] & models)


def without_speechless(raw: RawScores, trials: Trials, heard: Heard | None) -> RawScores:
    """Their non-targets are left out, since easy rejections would lower the threshold.

    Their targets are misidentified in an open set. In verification they are missed: each gets its
    test's lowest score, and at most a typical non-target's.
    """
    decisions = raw.decisions
    speechless = speechless_decisions(decisions, heard, models=not trials.open_set)
    if not speechless.any():
        return raw
    label, score = decisions.label.copy(), decisions.score.copy()
    label[speechless & (label == NONTARGET)] = UNSCORED
    missed = speechless & (label == TARGET)
    if trials.open_set:
        label[missed] = MISIDENTIFIED
    elif (label == NONTARGET).any():
        lowest = np.full(len(trials.tests), np.median(raw.relative_scores[label == NONTARGET]))
        lowest += 0 if raw.world is None else raw.world
        np.minimum.at(lowest, decisions.test, score)
        score[missed] = lowest[decisions.test[missed]]
    return replace(raw, decisions=replace(decisions, label=label, score=score))
