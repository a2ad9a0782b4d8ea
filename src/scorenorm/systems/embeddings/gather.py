"""The raw scores of a user's vectors."""

from typing import Any

import numpy as np

from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Side, Trials
from scorenorm.scores import Conditions, Decisions, RawScores
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.embeddings.vectors import VectorSettings, embed


def score_embeddings(
    out: ArtifactWriter,
    *,
    protocol: Artifact,
    set_aside: Artifact | None,
    settings: dict[str, Any],
    seed: int,
) -> None:
    trials = Trials.load(protocol)
    embedded = embed(
        VectorSettings(**settings),
        trials.models,
        trials.tests,
        pairs=None if trials.open_set else (trials.model, trials.test),
        set_aside=None if set_aside is None else Side.of(load_segments(set_aside, "cohort")),
        seed=seed,
    )
    watchlist = closeness = conditions = None
    if trials.open_set:
        watchlist, closeness = embedded.watchlist_and_closeness()
        decisions = Decisions.of_winners(trials, watchlist)
    else:
        decisions = Decisions.of_trials(trials, embedded.of_trials(trials.model, trials.test))
    if cohort := embedded.cohort:
        cohort.save(out)
        conditions = _conditions(embedded.member_conditions, trials.tests.conditions)
    RawScores(decisions, watchlist, closeness, conditions=conditions).save(out)


def _conditions(*sides: list[str]) -> Conditions:
    names = sorted({name for side in sides for name in side if name})
    index = {name: place for place, name in enumerate(names)}
    return Conditions(names, *(np.array([index.get(name, -1) for name in side]) for side in sides))
