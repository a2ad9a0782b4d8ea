"""Embed one shard of the speech that a config's runs need from one extractor."""

from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from scorenorm.audio.speech import DETECTORS
from scorenorm.corpora.manifest import grouped, require_as_surveyed
from scorenorm.errors import ScorenormError
from scorenorm.models.neural.clips import Clip, Embedding, embed_clips
from scorenorm.models.neural.detectors import load_detector
from scorenorm.models.neural.extractors import Extractor, Network, user_function
from scorenorm.progress import progress
from scorenorm.protocols.segments import load_segments
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.neural.speech import clips_of


def embed_shard(
    out: ArtifactWriter,
    *,
    speech: list[Artifact],
    network: Artifact | None,
    detector: Artifact | None,
    hears: str | None,
    uses: list[tuple[str, int]],
    identity: str,
    extractor: str | None,
    providers: list[str],
    shard: int,
    shards: int,
) -> None:
    """`uses` has, for each of `speech`, the role of the segments to embed and the sample rate.

    `hears` is "auto" or "all", unless there is a `detector`.
    """
    segments = [
        (segment, role, rate)
        for source, (role, rate) in zip(speech, uses, strict=True)
        for segment in load_segments(source, role)
    ]
    needed = {clip.key: clip for use in segments for clip in clips_of(*use)}
    own = {clip.key: clip for batch in _batches(needed.values())[shard::shards] for clip in batch}
    found = _earlier_embeddings(out.path.parent, identity, own)
    if missing := [clip for key, clip in own.items() if key not in found]:
        with _opened(network, extractor, providers) as extract:
            listener = load_detector(detector) if detector else DETECTORS[str(hears)]
            embedded = embed_clips(missing, extract, listener)
            counter = progress(range(len(missing)), "vectors")
            for _, (clip, embedding) in zip(counter, embedded, strict=True):
                found[clip.key] = embedding
        rows = {row.path: row for segment, *_ in segments for row, *_ in segment.pieces}
        for path in {str(part.source) for clip in missing for part in clip.parts}:
            require_as_surveyed(rows[path])
    if len({len(embedding.vector) for embedding in found.values()}) > 1:
        raise ScorenormError(DIFFERENT_LENGTHS)
    out.json("identity", identity)
    out.json("clips", list(own))
    out.array("vectors", [found[key].vector for key in own])
    out.array("heard", [found[key].heard for key in own])


DIFFERENT_LENGTHS = (
    "the extractor gave vectors of different lengths. Their length must not depend on the audio."
)


def stored_embeddings(shards: Iterable[Artifact], keys: Collection[str]) -> dict[str, Embedding]:
    """The embeddings that `shards` hold of the clips with these `keys`."""
    found: dict[str, Embedding] = {}
    for shard in shards:
        rows = {key: row for row, key in enumerate(shard.json("clips")) if key in keys}
        if rows := {key: row for key, row in rows.items() if key not in found}:
            vectors, heard = (
                shard.array(name)[list(rows.values())] for name in ("vectors", "heard")
            )
            found.update(zip(rows, map(Embedding, vectors, heard), strict=True))
    return found


def _earlier_embeddings(folder: Path, identity: str, keys: Collection[str]) -> dict[str, Embedding]:
    """What earlier configs had this extractor embed.

    The identity and a clip's key cover all that decides a vector, so using these saves time and
    changes no output.
    """
    found: dict[str, Embedding] = {}
    for path in sorted(folder.glob("[0-9a-f]*.npz")):
        with suppress(ScorenormError, OSError, KeyError):  # damaged, or removed meanwhile
            if (shard := Artifact(path)).json("identity") == identity:
                found |= stored_embeddings([shard], set(keys) - found.keys())
    return found


def _batches(clips: Collection[Clip]) -> list[list[Clip]]:
    """Groups of clips that share no file with another group, the longest group first."""
    files = DisjointSet(part.source for clip in clips for part in clip.parts)
    for first, *others in (clip.parts for clip in clips):
        for part in others:
            files.merge(first.source, part.source)
    batches = grouped(clips, lambda clip: files[clip.parts[0].source]).values()
    return sorted(batches, key=lambda batch: -sum(clip.seconds for clip in batch))


def _opened(
    network: Artifact | None, function: str | None, providers: list[str]
) -> AbstractContextManager[Extractor]:
    if network is None:
        return user_function(str(function))
    return nullcontext(Network.load(network, providers))
