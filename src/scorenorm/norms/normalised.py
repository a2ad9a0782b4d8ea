"""A method's stored scores: a vector over the decisions for each cohort size."""

from collections.abc import Iterable, Sequence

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
    save_together(out, [method], ((method, size, scores) for size, scores in by_size))


def save_together(
    out: ArtifactWriter, methods: Sequence[str], rows: Iterable[tuple[str, int | None, Vector]]
) -> None:
    """Where there are several methods, each gets a folder of its name."""
    folders = {method: f"{method}/" * (len(methods) > 1) for method in methods}
    sizes: dict[str, list[int | None]] = {method: [] for method in methods}
    for method, size, scores in rows:
        require_finite(scores, method)
        out.array(f"{folders[method]}scores/{size}", np.asarray(scores, dtype=np.float64))
        sizes[method].append(size)
    for method, folder in folders.items():
        out.json(f"{folder}method", method)
        out.json(f"{folder}sizes", sizes[method])


def require_a_reachable_size(methods: Iterable[tuple[str, Artifact]]) -> None:
    """Fail if runs had to skip cohort sizes, and no method of any of them has a size left."""
    methods = list(methods)
    reasons = [reason for name, each in methods if (reason := _unreachable(each, name))]
    if reasons and not any(any(Normalised(each, name).sizes) for name, each in methods):
        raise ScorenormError(max(reasons)[1])


def _unreachable(artifact: Artifact, method: str) -> tuple[int, str] | None:
    """If the method reached no size: how many members it had, and the message."""
    return artifact.json("unreachable").get(method) if "unreachable" in artifact else None


class Normalised:
    """`method` may be left out only where the artifact holds no other."""

    def __init__(self, artifact: Artifact, method: str | None = None) -> None:
        assert method or "method" in artifact, "several methods share this artifact: name one"
        self._artifact, self._folder = artifact, "" if "method" in artifact else f"{method}/"
        self.method: str = artifact.json(f"{self._folder}method")
        self.sizes: list[int | None] = artifact.json(f"{self._folder}sizes")

    @property
    def obstacle(self) -> str:
        """Why it has no scores, if it has none."""
        if reason := _unreachable(self._artifact, self.method):
            return reason[1]
        return self._artifact.json("unfitted") if "unfitted" in self._artifact else ""

    def scores(self, size: int | None) -> Vector:
        return self._artifact.array(f"{self._folder}scores/{size}")
