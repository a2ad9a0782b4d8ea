"""Join the shards of an HMM system's scores. Apart from the other stages: it needs no kernels."""

import numpy as np

from scorenorm.norms.texts import TextScores, save_wrong_states, text_methods, wrong_states
from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.scores import Decisions, Pairs, RawScores, States, StateScores
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.shards import Sharded, joined_pair_scores, pairs_in_shard
from scorenorm.tasks.registry import task_of


def gather(out: ArtifactWriter, *, protocol: Artifact, scores: list[Artifact]) -> None:
    trials = Trials.load(protocol)
    pairs = Pairs(trials.model, trials.test)
    states = States(
        Sharded(scores, StateScores.load).__getitem__,
        members=len(load_segments(protocol, "cohort")),
        phones=list(Sharded(scores, lambda shard, test: shard.json(f"phones/{test}"))),
    )
    raw = RawScores(Decisions.of_pairs(pairs, joined_pair_scores(scores, pairs)), states=states)
    task_of(trials).decide(raw, trials).save(out)
    if "texts" in scores[0]:
        _gather_texts(out, scores, pairs, states.members)


def _gather_texts(out: ArtifactWriter, shards: list[Artifact], pairs: Pairs, members: int) -> None:
    order = np.concatenate([pairs_in_shard(pairs, at, len(shards)) for at in range(len(shards))])
    table = np.concatenate([shard.array("texts") for shard in shards], axis=2)
    texts = TextScores.of_table(table[..., order.argsort()], text_methods(members))
    texts.save(out)
    stored = Sharded(shards, wrong_states)
    for test in np.unique(pairs.test[texts.tried(np.arange(len(order)))]).tolist():
        save_wrong_states(out, test, stored[test])
