"""The raw scores of a user's vectors."""

from typing import Any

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
    embedded, member_conditions = embed(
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
        decisions = Decisions.of_trials(trials, embedded.score_trials(trials.model, trials.test))
    embedded.save(out)
    out.json("dimensions", embedded.vectors.shape[1])
    if embedded.members is not None:
        conditions = Conditions.of_labels(member_conditions, trials.tests.conditions)
    RawScores(decisions, watchlist, closeness, conditions=conditions).save(out)
