"""Join the shards of a GMM system's scores. Apart from the other stages, as it needs no kernels."""

from dataclasses import replace

import numpy as np

from scorenorm.protocols.heard import Heard
from scorenorm.protocols.segments import Segment, load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.scores import Conditions, Decisions
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.gmm.tables import CohortScores, SegmentScores, closeness_of
from scorenorm.systems.shards import interleaved, joined_pair_scores
from scorenorm.systems.speechless import name_speechless, without_speechless
from scorenorm.tasks.registry import task_of


def gather(
    out: ArtifactWriter,
    *,
    protocol: Artifact,
    cohort: Artifact | None,
    scores: list[Artifact],
    clean: list[Artifact],
    has_world: bool,
) -> None:
    """A stressed run takes the cohort's scores that it lacks from the `clean` run's shards."""
    trials = Trials.load(protocol)
    heard = Heard(interleaved(scores, "enrol/heard"), interleaved(scores, "test/heard"))
    name_speechless(trials, heard, "features: {speech: all}")
    task = task_of(trials)
    pairs = task.pairs(trials)
    raw = _joined(scores, "test").raw(
        Decisions.of_pairs(pairs, joined_pair_scores(scores, pairs) if pairs else ()),
        None if pairs else closeness_of(interleaved(scores, "enrolments")),
        _cohort_scores(scores, clean or scores, load_segments(cohort, "cohort"))
        if cohort
        else None,
    )
    raw = task.decide(raw if has_world else replace(raw, world=None), trials)
    without_speechless(raw, trials, heard).save(out)
    heard.save(out)


def _joined(shards: list[Artifact], role: str) -> SegmentScores:
    return SegmentScores(*(interleaved(shards, f"{role}/{name}") for name in SegmentScores._fields))


def _cohort_scores(
    shards: list[Artifact], clean: list[Artifact], members: list[Segment]
) -> CohortScores:
    """A member's label counts before the condition that was detected."""
    scores, names = _joined(clean, "cohort"), shards[0].json("conditions")
    if shards is not clean and "cohort/watchlist" in shards[0]:
        scores = scores._replace(watchlist=interleaved(shards, "cohort/watchlist"))
    labelled = Conditions.of_labels([member.condition for member in members], [], names).of_members
    speakers = np.unique([member.speaker for member in members], return_inverse=True)[1]
    conditions = np.where(labelled >= 0, labelled, scores.conditions)
    return CohortScores(scores.of_models, scores.cohort.T, speakers, conditions, names)
