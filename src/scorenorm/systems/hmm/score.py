"""Align one shard of the tests with the speaker-independent, cohort and claimed models."""

import numpy as np

from scorenorm.models.hmm.adapt import Adapter
from scorenorm.models.hmm.bank import HmmBank
from scorenorm.models.hmm.phones import PhoneModels
from scorenorm.progress import progress
from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.scores import StateScores, trials_by_test
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.hmm.enrol import enrolled_models
from scorenorm.systems.hmm.speech import PromptedFrames


def score(
    out: ArtifactWriter,
    *,
    world: Artifact,
    models: list[Artifact],
    protocol: Artifact,
    features: list[Artifact],
    shard: int,
    shards: int,
) -> None:
    trials, tests = Trials.load(protocol), load_segments(protocol, "test")
    shared = 1 + len(load_segments(protocol, "cohort"))  # models that score every test
    adapter = Adapter(PhoneModels.load(world, "phones"), **models[0].json("adaptation"))
    bank = HmmBank(
        adapter.prior, shared + len(trials.models), own_variances=adapter.changes_variances
    )
    bank.put(0, adapter.prior)
    for stored in models:
        for number, model in enrolled_models(adapter, stored):
            bank.put(1 + number, model)

    speech = PromptedFrames(protocol, features)
    for test, rows in progress(list(trials_by_test(trials.test))[shard::shards], "aligning tests"):
        ((frames, sentence),) = speech.of(tests[test])
        chosen = np.concatenate([np.arange(shared), shared + trials.model[rows]])
        StateScores.of(*bank.align(frames, sentence, chosen), sentence.speech).save(out, test)
