"""Copy an ONNX model into the store."""

from pathlib import Path

from scorenorm.models.neural.extractors import Network
from scorenorm.models.neural.frontends import Frontend
from scorenorm.store.artifact import ArtifactWriter


def store_network(out: ArtifactWriter, *, path: str, frontend: Frontend) -> None:
    Network(Path(path).read_bytes(), frontend).save(out)
