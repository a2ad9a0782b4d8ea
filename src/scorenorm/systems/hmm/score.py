"""Align one shard of the tests with the speaker-independent, cohort and claimed models."""

from typing import Any

import numpy as np

from scorenorm.models.hmm.adapt import Adapter
from scorenorm.models.hmm.bank import Bank
from scorenorm.models.hmm.phones import PhoneModels
from scorenorm.norms.states import StateScores, trials_by_test
from scorenorm.progress import progress
from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.hmm.speech import PromptedSpeech


def score(
    out: ArtifactWriter,
    *,
    world: Artifact,
    models: list[Artifact],
    protocol: Artifact,
    features: list[Artifact],
    adaptation: dict[str, Any],
    shard: int,
    shards: int,
) -> None:
    trials, tests = Trials.load(protocol), load_segments(protocol, "test")
    always = 1 + len(load_segments(protocol, "cohort"))
    adapter = Adapter(PhoneModels.load(world), **adaptation)
    bank = Bank(adapter.prior, always + len(trials.models), own_variances=adapter.changes_variances)
    bank.put(0, adapter.prior)
    for holder in models:
        for number, parts in holder.json("parts").items():
            stored = {name: holder.array(f"models/{number}/{name}") for name in parts}
            bank.put(1 + int(number), adapter.models(stored))

    speech = PromptedSpeech(protocol, features)
    for test, own in progress(list(trials_by_test(trials.test))[shard::shards], "aligning tests"):
        ((frames, sentence),) = speech.of(tests[test])
        chosen = np.concatenate([np.arange(always), always + trials.model[own]])
        StateScores.of(*bank.align(frames, sentence, chosen), sentence.speech).save(out, test)
