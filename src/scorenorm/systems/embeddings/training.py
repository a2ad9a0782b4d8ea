"""Train a system's back end, or read it from Kaldi's files."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np

from scorenorm.arrays import Matrix
from scorenorm.backends.base import Backend, load_backend, save_backend
from scorenorm.backends.condition_axes import fit_axes
from scorenorm.backends.cosine import Cosine
from scorenorm.backends.kaldi import read_kaldi_backend
from scorenorm.backends.plda import Plda
from scorenorm.backends.registry import BACKENDS
from scorenorm.backends.scatter import mean_of
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.formats.ids import locate
from scorenorm.formats.speakers import read_speakers
from scorenorm.formats.vectors import read_mean
from scorenorm.protocols.segments import load_segments
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.embeddings.groups import VectorSet
from scorenorm.systems.embeddings.outside import Outside

Labelled = tuple[VectorSet, list[str]]  # vectors, and the speaker of each


@dataclass(frozen=True)
class BackendSettings:
    """The keys of a system that decide its back end."""

    backend: str = "cosine"
    mean: str | None = None
    train: str | None = None
    train_ids: str | None = None
    train_speakers: str | None = None
    lda_dim: int | None = None
    shrinkage: float | None = None
    adapt: str | None = None
    kaldi_backend: str | None = None


@dataclass(frozen=True)
class Trained:
    """A back end, with what it must be checked against before it scores."""

    backend: Backend = field(default_factory=Cosine)
    dimensions: dict[str, int] = field(default_factory=dict)  # by the file that fixes them
    seen: list[Outside] = field(default_factory=list)
    axes: Matrix | None = None  # the training set's condition axes

    def save(self, out: ArtifactWriter) -> None:
        save_backend(out, self.backend)
        out.json("trained", [self.dimensions, len(self.seen)])
        for index, outside in enumerate(self.seen):
            outside.save(out, f"seen/{index}")
        if self.axes is not None:
            out.array("axes", self.axes)

    @classmethod
    def load(cls, artifact: Artifact) -> Self:
        dimensions, count = artifact.json("trained")
        seen = [Outside.load(artifact, f"seen/{index}") for index in range(count)]
        axes = artifact.array("axes") if "axes" in artifact else None
        return cls(load_backend(artifact), dimensions, seen, axes)


def train_on_files(out: ArtifactWriter, *, settings: dict[str, Any]) -> None:
    make_backend(BackendSettings(**settings)).save(out)


def train_on_world(
    out: ArtifactWriter,
    *,
    world: Artifact,
    vectors: str,
    vector_ids: str | None,
    settings: dict[str, Any],
) -> None:
    pieces = (piece for segment in load_segments(world, "world") for piece in segment.pieces)
    speakers = {piece.utterance.id: piece.utterance.speaker for piece in pieces}
    chosen = VectorSet.read(vectors, vector_ids).only(list(speakers))
    make_backend(BackendSettings(**settings), (chosen, list(speakers.values()))).save(out)


def make_backend(settings: BackendSettings, world: Labelled | None = None) -> Trained:
    """`world` serves where the settings name nothing to train on."""
    mean = None if settings.mean is None else read_mean(settings.mean)
    _warn_of_unused(settings)
    if settings.backend == "cosine":
        return Trained(Cosine(mean), {} if mean is None else {str(settings.mean): len(mean)})
    backend: Backend
    axes = None
    if settings.backend == "plda" and settings.kaldi_backend:
        backend = plda = read_kaldi_backend(settings.kaldi_backend, adapted=not settings.adapt)
        source, dimension, seen = settings.kaldi_backend, len(plda.mean), []
    else:
        # The protocol keeps the world's speakers apart, and two corpora may name theirs alike.
        (vectors, speakers), names = (world, []) if world else _read_labelled(settings)
        source, dimension = vectors.name, vectors.values.shape[1]
        backend = _fitted(settings, vectors, speakers)
        labels = np.unique(speakers, return_inverse=True)[1]
        axes = fit_axes(vectors.values, np.arange(len(labels)), labels)
        named = [] if world else sorted(set(speakers))
        seen = [Outside.of("A back end's training set", vectors, names, named)]
    if settings.adapt and isinstance(backend, Plda):
        vectors = VectorSet.read(settings.adapt, need_ids=False)
        vectors.require_dimension(dimension, source)
        vectors.require_nonzero(vectors.each())
        seen.append(Outside.of("The set to adapt to", vectors, [], []))
        mean = mean_of(vectors.values) if mean is None else mean
    if mean is not None:
        if len(mean) != dimension:
            raise ScorenormError(
                f"{settings.mean}: {len(mean)} dimensions, but {source} has {dimension}. "
                "Extract both with the same model."
            )
        if not hasattr(backend, "mean"):
            raise ScorenormError(f"`{settings.backend}` subtracts no mean. Remove `mean`.")
        backend = replace(backend, mean=mean)  # type: ignore[call-arg]
    if settings.adapt and isinstance(backend, Plda):
        with _naming(vectors):
            backend = backend.adapted(vectors.values)
    return Trained(backend, {source: dimension}, seen, axes)


def _read_labelled(settings: BackendSettings) -> tuple[Labelled, list[str]]:
    """The training set, and its other names: the speakers, and their other ids in the table."""
    assert settings.train and settings.train_speakers, "checked with the settings"
    vectors = VectorSet.read(settings.train, settings.train_ids)
    known = read_speakers(settings.train_speakers, vectors.ids)
    locate(vectors.ids, list(known), what="speaker", path=settings.train_speakers)
    speakers = [known[name].speaker for name in vectors.ids]
    trained_on = set(speakers)
    others = {name for name in known.keys() - vectors.ids if known[name].speaker in trained_on}
    return (vectors, speakers), sorted(trained_on | others)


def _fitted(settings: BackendSettings, vectors: VectorSet, speakers: list[str]) -> Backend:
    vectors.require_nonzero(vectors.each())
    index = {name: place for place, name in enumerate(sorted(set(speakers)))}
    labels = np.array([index[name] for name in speakers])
    kind: type[Backend] = resolve_name(BACKENDS[settings.backend])
    with _naming(vectors):
        options = {key: getattr(settings, key) for key in kind.options}
        backend = kind.fit(vectors.values, labels, **options)
    if lone := [name for name, count in zip(index, np.bincount(labels), strict=True) if count == 1]:
        warn(
            f"{vectors.name}: {len(lone):,} of the {len(index):,} training speakers have one "
            f"utterance, and so show nothing of how a speaker varies: {a_few(lone)}."
        )
    return backend


def _warn_of_unused(settings: BackendSettings) -> None:
    """Not an error, since a list of back ends shares one set of keys."""
    if settings.backend == "cosine":
        user, keys = "`cosine`", ["train", "lda_dim", "shrinkage", "adapt", "kaldi_backend"]
    elif settings.backend == "plda":
        user = "PLDA from `kaldi_backend`"
        keys = ["train", "lda_dim", "shrinkage"] * bool(settings.kaldi_backend)
    else:
        user, used = f"`{settings.backend}`", resolve_name(BACKENDS[settings.backend]).options
        keys = [k for k in ("lda_dim", "shrinkage", "adapt", "kaldi_backend") if k not in used]
    if unused := [key for key in keys if getattr(settings, key) is not None]:
        warn(f"{user} does not use `{'` or `'.join(unused)}`.")


@contextmanager
def _naming(vectors: VectorSet) -> Iterator[None]:
    try:
        yield
    except ScorenormError as error:
        raise ScorenormError(f"{vectors.name}: {error}") from error
