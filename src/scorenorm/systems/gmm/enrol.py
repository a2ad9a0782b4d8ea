"""Make one shard of the enrolled or the cohort speakers' GMMs."""

from collections.abc import Callable
from functools import partial

from scorenorm.arrays import Matrix
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.features.store import FeatureStore
from scorenorm.models.gmm_map import map_offsets
from scorenorm.models.gmm_training import fit_gmm
from scorenorm.progress import progress
from scorenorm.protocols.segments import Segment, load_segments
from scorenorm.seeds import derive_seed
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.gmm.speech import is_speechless
from scorenorm.systems.gmm.storage import load_world, packed


def train_models(
    out: ArtifactWriter,
    *,
    segments: Artifact,
    features: list[Artifact],
    role: str,
    shard: int,
    shards: int,
    components: int,
    iterations: int,
    seed: int,
) -> None:
    fit = partial(train_model, components=components, iterations=iterations, seed=seed)
    speakers = load_segments(segments, role)
    _store_models(out, speakers, features, shard, shards, fit)


def train_model(frames: Matrix, components: int, iterations: int, seed: int) -> Matrix:
    return packed(fit_gmm(frames, components, iterations=iterations, seed=derive_seed(seed)))


def adapt_models(
    out: ArtifactWriter,
    *,
    segments: Artifact,
    features: list[Artifact],
    world: list[Artifact],
    role: str,
    shard: int,
    shards: int,
    relevance: float,
) -> None:
    adapt = partial(map_offsets, load_world(world), relevance=relevance)
    _store_models(out, load_segments(segments, role), features, shard, shards, adapt)


def _store_models(
    out: ArtifactWriter,
    speakers: list[Segment],
    features: list[Artifact],
    shard: int,
    shards: int,
    learn: Callable[[Matrix], Matrix],
) -> None:
    store = FeatureStore(features)
    out.json("count", len(speakers))
    for index in progress(range(shard, len(speakers), shards), "speaker models"):
        name, frames = speakers[index].id, store.speech(speakers[index])
        if is_speechless(frames):
            warn(
                f"Model {name!r} was made from silence or a mere instant of audio. Its scores "
                "mean nothing and distort the cohorts that hold it: remove that speaker."
            )
        elif silent := store.silent_utterances(speakers[index]):
            warn(
                f"Model {name!r} has less speech than protocol.csv says: {a_few(silent)} is silent."
            )
        try:
            out.array(f"models/{index}", learn(frames))
        except ScorenormError as error:
            raise ScorenormError(f"model {name!r}: {error} The setting is `components`.") from None
