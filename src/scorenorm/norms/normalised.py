"""One method's stored scores: a vector over the decisions for each cohort size."""

from collections.abc import Iterable

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.errors import ScorenormError
from scorenorm.store.artifact import Artifact, ArtifactWriter


def require_finite(scores: Vector, method: str) -> None:
    if bad := np.count_nonzero(~np.isfinite(scores)):
        raise ScorenormError(f"method `{method}` gave {bad:,} scores that are not finite.")


def save_normalised(
    out: ArtifactWriter, method: str, by_size: Iterable[tuple[int | None, Vector]]
) -> None:
    """The size is None for a method that has none. Only one vector is held at a time."""
    sizes = []
    for size, scores in by_size:
        require_finite(scores, method)
        out.array(f"scores/{size}", np.asarray(scores, dtype=np.float64))
        sizes.append(size)
    out.json("method", method)
    out.json("sizes", sizes)


class Normalised:
    def __init__(self, artifact: Artifact) -> None:
        self._artifact = artifact
        self.method: str = artifact.json("method")
        self.sizes: list[int | None] = artifact.json("sizes")

    def scores(self, size: int | None) -> Vector:
        return self._artifact.array(f"scores/{size}")
