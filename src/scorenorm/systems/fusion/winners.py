"""In an open set the members of a fusion choose one winner, which each then normalises."""

from scorenorm.backends.embedded import Embedded
from scorenorm.protocols.trials import Trials
from scorenorm.scores import Decisions, RawScores
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.tasks.registry import OPEN_SET


def choose_winners(out: ArtifactWriter, *, protocol: Artifact, scores: list[Artifact]) -> None:
    watchlists = [each.array("watchlist") for each in scores]
    pooled = OPEN_SET.pooled(watchlists, list(map(OPEN_SET.spread, watchlists)))
    OPEN_SET.decide(RawScores(Decisions.of_pairs(None), pooled), Trials.load(protocol)).save(out)


def adopt_winners(out: ArtifactWriter, *, protocol: Artifact, scores: list[Artifact]) -> None:
    """Store a member's raw scores again, with the decisions of the fusion's."""
    own, fusion = scores
    OPEN_SET.decide(RawScores.load(own), Trials.load(protocol), fusion.array("model")).save(out)
    out.notes += own.notes
    if "embedded/vectors" in own:
        Embedded.load(own).save(out)
