"""Fit methods to a system's raw scores, and run them at the wanted cohort sizes."""

from collections.abc import Iterator, Sequence

from scorenorm.arrays import Vector
from scorenorm.norms.catalogue import find_method
from scorenorm.norms.method import Normaliser
from scorenorm.norms.sizes import Sizes, sizes_for, warn_if_few
from scorenorm.scores import RawScores


def fit_method(raw: RawScores, method: Normaliser, sizes: Sizes) -> list[Normaliser]:
    fits = method.fit_sizes(raw, sizes_for(raw, method, sizes) if method.sized else [])
    if method.pool == "cohort":
        warn_if_few(fits[0].members)
    return fits


def sweep(raw: RawScores, fits: Sequence[Normaliser]) -> Iterator[tuple[str, int | None, Vector]]:
    """The method, size and scores of fits of one method, or of methods with one `shared_pass`."""
    fits = sorted(fits, key=lambda fit: fit.size or 0)
    for fit, scores in zip(fits, fits[0].sweep(raw, fits) if fits else (), strict=True):
        yield fit.name, fit.size, scores


def apply_method(
    raw: RawScores, task: str, name: str, sizes: Sizes
) -> Iterator[tuple[int | None, Vector]]:
    """The scores at each cohort size, or at the size None."""
    from scorenorm.norms.matched import matched_cohorts  # which sweeps with this module

    method = find_method(task, name)
    matched = matched_cohorts(raw, getattr(raw, "embedded", None))
    if matched and matched.serves(method):
        rows = matched.sweep([(method, matched.sizes(method, sizes))])
    else:
        rows = sweep(raw, fit_method(raw, method, sizes))
    return ((size, scores) for _, size, scores in rows)
