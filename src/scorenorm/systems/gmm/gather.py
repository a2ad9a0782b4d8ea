"""Join the shards of a GMM system's scores into its raw scores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorenorm.errors import a_few, warn
from scorenorm.protocols.segments import Segment, load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.scores import Conditions, Decisions, RawScores, StoredCohort
from scorenorm.store.artifact import Artifact, ArtifactWriter


def gather_scores(
    out: ArtifactWriter, *, protocol: Artifact, cohort: Artifact | None, scores: list[Artifact]
) -> None:
    trials = Trials.load(protocol)
    if speechless := [trials.tests.ids[n] for n in _table(scores, "test/speechless").nonzero()[0]]:
        warn(
            f"{len(speechless):,} of {len(trials.tests):,} tests hold silence or a mere instant of "
            f"audio, so their scores say nothing about a speaker: {a_few(speechless)}."
        )
    watchlist = closeness = None
    if trials.open_set:
        watchlist = _table(scores, "test/models")
        decisions = Decisions.of_winners(trials, watchlist)
        enrolments = _table(scores, "enrol/models")
        ratios = enrolments - np.diag(enrolments)[:, None]
        closeness = ratios + ratios.T  # the symmetric cross-likelihood ratio
    else:
        listed = np.empty(len(trials.test))
        for shard in scores[: len(trials.tests)]:
            listed[shard.array("trial_places")] = shard.array("test/trials")
        decisions = Decisions.of_trials(trials, listed)

    world = _table(scores, "test/world") if "test/world" in scores[0] else None
    side_scores = conditions = None
    if cohort:
        members = load_segments(cohort, "cohort")
        side_scores = StoredCohort(
            models=_minus_world(scores, "cohort", "models").T,
            tests=_minus_world(scores, "test", "members"),
            members=_minus_world(scores, "cohort", "members").T,
            speakers=np.unique([member.speaker for member in members], return_inverse=True)[1],
        )
        conditions = _conditions(scores, members, trials.tests.conditions)
    RawScores(decisions, watchlist, closeness, world, side_scores, conditions).save(out)


def _table(shards: list[Artifact], name: str) -> NDArray[Any]:
    """Interleave the shards' rows again. A shard that got no rows lacks the table."""
    parts = [shard.array(name) for shard in shards if name in shard]
    table = np.empty((sum(map(len, parts)), *parts[0].shape[1:]), dtype=parts[0].dtype)
    for index, part in enumerate(parts):
        table[index :: len(shards)] = part
    return table


def _minus_world(shards: list[Artifact], rows: str, columns: str) -> NDArray[Any]:
    return _table(shards, f"{rows}/{columns}") - _table(shards, f"{rows}/world")[:, None]


def _conditions(shards: list[Artifact], members: list[Segment], of_tests: list[str]) -> Conditions:
    """Detected if there are detectors, otherwise as labelled. A member's label always counts."""
    of_members = [member.condition for member in members]
    if "conditions" not in shards[0]:
        return Conditions.of_labels(of_members, of_tests)
    labelled = Conditions.of_labels(of_members, of_tests, shards[0].json("conditions"))
    detected = _table(shards, "cohort/condition")
    of_all = np.where(labelled.of_members >= 0, labelled.of_members, detected)
    return Conditions(labelled.names, of_all, _table(shards, "test/condition"))
