"""Join the shards of an HMM system's state scores."""

import numpy as np

from scorenorm.norms.phonetic import plain_scores
from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.scores import Decisions, StateScores, trials_by_test
from scorenorm.store.artifact import Artifact, ArtifactWriter


def gather(out: ArtifactWriter, *, protocol: Artifact, scores: list[Artifact]) -> None:
    trials, members = Trials.load(protocol), len(load_segments(protocol, "cohort"))
    raw = np.empty(len(trials.test))
    for turn, (test, own) in enumerate(trials_by_test(trials.test)):
        states = StateScores.load(scores[turn % len(scores)], test)
        states.save(out, test)
        raw[own] = plain_scores(states, "utterance")[members:]
    Decisions.of_trials(trials, raw).save(out)
    words = protocol.json("pronunciations")
    texts = (test.pieces[0].utterance.text for test in load_segments(protocol, "test"))
    out.json("phones", [" ".join(" ".join(word) for word in words[text]) for text in texts])
    out.json("cohort_size", members)
