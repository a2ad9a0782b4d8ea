"""Speaker models in an artifact, by their numbers."""

from collections.abc import Sequence

from scorenorm.models.hmm.adapt import Stored
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.shards import Sharded


def save_model(out: ArtifactWriter, number: int, stored: Stored) -> None:
    out.json(f"models/{number}", list(stored))
    for name, values in stored.items():
        out.array(f"models/{number}/{name}", values)


def load_model(artifact: Artifact, number: int) -> Stored:
    name = f"models/{number}"
    return {part: artifact.array(f"{name}/{part}") for part in artifact.json(name)}


def load_models(shards: list[Artifact]) -> Sequence[Stored]:
    return Sharded(shards, load_model)
