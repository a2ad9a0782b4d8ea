"""In an open set the members of a fusion choose one winner, which each then normalises."""

from scorenorm.arrays import Indices
from scorenorm.backends.embedded import Embedded
from scorenorm.protocols.heard import Heard
from scorenorm.protocols.trials import Trials
from scorenorm.scores import Decisions, RawScores
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.speechless import without_speechless
from scorenorm.tasks.registry import OPEN_SET


def choose_winners(
    out: ArtifactWriter, *, protocol: Artifact, scores: list[Artifact], clean: list[Artifact]
) -> None:
    """A stressed run weighs its members as the `clean` run does, since a bundle would."""
    spreads = [OPEN_SET.spread(each.array("watchlist")) for each in clean]
    pooled = OPEN_SET.pooled([each.array("watchlist") for each in scores], spreads)
    _save_decided(out, RawScores(Decisions.of_pairs(None), pooled), protocol, Heard.load(scores))


def adopt_winners(out: ArtifactWriter, *, protocol: Artifact, scores: list[Artifact]) -> None:
    """Store a member's raw scores again, with the decisions of the fusion's."""
    own, fusion = scores
    _save_decided(out, RawScores.load(own), protocol, Heard.load([fusion]), fusion.array("model"))
    out.notes += own.notes
    if "embedded/vectors" in own:
        Embedded.load(own).save(out)


def _save_decided(
    out: ArtifactWriter,
    raw: RawScores,
    protocol: Artifact,
    heard: Heard | None,
    winners: Indices | None = None,
) -> None:
    trials = Trials.load(protocol)
    without_speechless(OPEN_SET.decide(raw, trials, winners), trials, heard).save(out)
    if heard:
        heard.save(out)
