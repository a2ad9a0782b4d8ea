"""The raw scores of vectors, a user's or an extractor's."""

from typing import Any

from scorenorm.protocols.heard import Heard
from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Side, Trials
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.embeddings.cohort import CohortSettings
from scorenorm.systems.embeddings.groups import VectorSet
from scorenorm.systems.embeddings.training import BackendSettings, Trained, make_backend
from scorenorm.systems.embeddings.vectors import score_vectors
from scorenorm.systems.speechless import without_speechless


def score_embeddings(
    out: ArtifactWriter,
    *,
    protocol: Artifact,
    set_aside: Artifact | None,
    vectors: str,
    vector_ids: str | None,
    **common: Any,
) -> None:
    members = None if set_aside is None else Side.of(load_segments(set_aside, "cohort"))
    store_scores(out, VectorSet.read(vectors, vector_ids), Trials.load(protocol), members, **common)


def store_scores(
    out: ArtifactWriter,
    vectors: VectorSet,
    trials: Trials,
    set_aside: Side | None,
    *,
    backend: Artifact | None,
    mean: str | None,
    settings: dict[str, Any],
    seed: int,
    heard: Heard | None = None,
) -> None:
    """Except for `heard`, the keywords are those that `VectorSystem.plan_gather` adds to a job."""
    out.json("dimensions", vectors.values.shape[1])
    raw, embedded = score_vectors(
        vectors,
        trials,
        trained=Trained.load(backend) if backend else make_backend(BackendSettings(mean=mean)),
        settings=CohortSettings(**settings),
        set_aside=set_aside,
        seed=seed,
    )
    embedded.save(out)
    if table := embedded.member_table:
        speakers = len(set(table.get("speaker", ()))) or None
        out.json("cohort_counts", {"cohort_members": len(table["id"]), "cohort_speakers": speakers})
    without_speechless(raw, trials, heard).save(out)
    if heard:
        heard.save(out)
