"""In an open set the members of a fusion choose one winner, which each then normalises."""

from scorenorm.backends.embedded import Embedded
from scorenorm.protocols.trials import Trials
from scorenorm.scores import RawScores
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.tasks.registry import OPEN_SET


def decide_together(
    out: ArtifactWriter, *, protocol: Artifact, scores: list[Artifact], member: int
) -> None:
    """Store one member's raw scores again, with the winners of them all."""
    watchlists = [each.array("watchlist") for each in scores]
    winners = OPEN_SET.winners(watchlists, list(map(OPEN_SET.spread, watchlists)))
    own = scores[member]
    OPEN_SET.decide(RawScores.load(own), Trials.load(protocol), winners).save(out)
    out.notes += own.notes
    if "embedded/vectors" in own:
        Embedded.load(own).save(out)
