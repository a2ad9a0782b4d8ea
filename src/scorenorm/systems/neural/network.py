"""Copy an ONNX model into the store."""

from pathlib import Path

from scorenorm.store.artifact import ArtifactWriter


def store_network(out: ArtifactWriter, *, path: str, frontend: str) -> None:
    save_network(out, Path(path).read_bytes(), frontend)


def save_network(out: ArtifactWriter, model: bytes, frontend: str) -> None:
    """As `Network.load` reads it."""
    out.file("network/model.onnx", model)
    out.json("network/frontend", frontend)
