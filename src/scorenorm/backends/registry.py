"""Every back end by name, and how one is stored."""

from scorenorm.backends.base import Backend
from scorenorm.backends.cosine import Cosine
from scorenorm.backends.plda import Plda
from scorenorm.backends.wccn import Wccn
from scorenorm.store.artifact import Artifact, ArtifactWriter

BACKENDS: dict[str, type[Backend]] = {"cosine": Cosine, "wccn": Wccn, "plda": Plda}


def save_backend(out: ArtifactWriter, backend: Backend) -> None:
    out.json("backend", next(name for name, kind in BACKENDS.items() if type(backend) is kind))
    backend.save(out, "backend")


def load_backend(artifact: Artifact) -> Backend:
    return BACKENDS[artifact.json("backend")].load(artifact, "backend")
