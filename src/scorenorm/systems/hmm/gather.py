"""Join the shards of an HMM system's scores. Apart from the other stages: it needs no kernels."""

from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.scores import Decisions, Pairs, RawScores, States, StateScores
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.shards import Sharded, pair_scores
from scorenorm.tasks.registry import task_of


def gather(out: ArtifactWriter, *, protocol: Artifact, scores: list[Artifact]) -> None:
    trials = Trials.load(protocol)
    pairs = Pairs(trials.model, trials.test)
    states = States(
        Sharded(scores, StateScores.load).__getitem__,
        members=len(load_segments(protocol, "cohort")),
        phones=list(Sharded(scores, lambda shard, test: shard.json(f"phones/{test}"))),
    )
    raw = RawScores(Decisions.of_pairs(pairs, pair_scores(scores, pairs)), states=states)
    task_of(trials).decide(raw, trials).save(out)
