"""Adapt the phone models to one shard of the cohort and the enrolled speakers."""

from collections.abc import Iterator
from typing import Any

from scorenorm.models.hmm.adapt import Adapter
from scorenorm.models.hmm.phones import PhoneModels
from scorenorm.progress import progress
from scorenorm.protocols.segments import load_segments
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.hmm.speech import PromptedFrames


def enrol(
    out: ArtifactWriter,
    *,
    world: Artifact,
    protocol: Artifact,
    features: list[Artifact],
    adaptation: dict[str, Any],
    shard: int,
    shards: int,
) -> None:
    """Models are numbered from 0, the cohort's first."""
    adapter = Adapter(PhoneModels.load(world, "phones"), **adaptation)
    speech = PromptedFrames(protocol, features)
    segments = load_segments(protocol, "cohort") + load_segments(protocol, "enrol")
    parts = {}
    for number in progress(range(shard, len(segments), shards), "speaker models"):
        stored = adapter.enrol(speech.of(segments[number]))
        parts[number] = list(stored)
        for name, values in stored.items():
            out.array(f"models/{number}/{name}", values)
    out.json("parts", parts)
    out.json("adaptation", adaptation)


def enrolled_models(adapter: Adapter, shard: Artifact) -> Iterator[tuple[int, PhoneModels]]:
    """What `enrol` stored, as each model's number and parameters."""
    for number, parts in shard.json("parts").items():
        stored = {name: shard.array(f"models/{number}/{name}") for name in parts}
        yield int(number), adapter.models(stored)
