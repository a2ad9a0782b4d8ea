"""Copy ONNX models into the store."""

from pathlib import Path

from scorenorm.models.neural.detectors import SileroDetector, save_detector
from scorenorm.models.neural.extractors import Network
from scorenorm.models.neural.frontends import Frontend
from scorenorm.store.artifact import ArtifactWriter


def store_network(out: ArtifactWriter, *, path: str, frontend: Frontend) -> None:
    Network(Path(path).read_bytes(), frontend).save(out)


def store_detector(out: ArtifactWriter, *, path: str) -> None:
    save_detector(out, SileroDetector(Path(path).read_bytes()))
