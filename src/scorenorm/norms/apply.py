"""Fit a built-in method, or load a plug-in, and run it on a system's raw scores."""

from collections.abc import Iterator, Sequence

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.errors import ScorenormError
from scorenorm.norms.catalogue import METHODS, Method
from scorenorm.norms.normaliser import available_members, fit_normalisers, sweep
from scorenorm.norms.plugin import describe, is_plugin
from scorenorm.norms.sizes import resolve_sizes, warn_if_few
from scorenorm.scores import RawScores
from scorenorm.store.user_code import blaming, imported

BySize = Iterator[tuple[int | None, Vector]]


def apply_method(raw: RawScores, task: str, name: str, sizes: Sequence[int] | str) -> BySize:
    """The scores at each cohort size, or at the size None. `sizes` is a list, "log" or "all"."""
    if is_plugin(name):
        yield from _apply_plugin(raw, name, sizes)
        return
    for _, size, scores in apply_together(raw, task, [name], sizes):
        yield size, scores


def apply_together(
    raw: RawScores, task: str, names: Sequence[str], sizes: Sequence[int] | str
) -> Iterator[tuple[str, int | None, Vector]]:
    """The same, in one pass, for built-in methods that share a `function`."""
    normalisers = []
    for name in names:
        method = METHODS[task][name]
        resolved = sizes_of(raw, method, sizes) if method.sized else []
        members = available_members(raw, method)
        if method.takes_deviation and members < 2:
            raise ScorenormError(
                f"`{name}` takes a deviation, which needs at least 2 models to compare with, not "
                f"{members}. Use more speakers."
            )
        if method.uses_cohort:
            warn_if_few(members)
        normalisers += fit_normalisers(raw, task, name, resolved)
    normalisers.sort(key=lambda each: each.size or 0)
    for each, scores in zip(normalisers, sweep(raw, normalisers), strict=True):
        yield each.method, each.size, scores


def sizes_of(raw: RawScores, method: Method, sizes: Sequence[int] | str) -> list[int]:
    members, decisions = available_members(raw, method), len(raw.decisions.score)
    rows = 1 + int(max(raw.decisions.model.max(), raw.decisions.test.max()))
    return resolve_sizes(method, sizes, available=members, decisions=decisions, rows=rows)


def _apply_plugin(raw: RawScores, name: str, sizes: Sequence[int] | str) -> BySize:
    # What one size's call changed in place would reach the next size's.
    for values in (*vars(raw).values(), *vars(raw.decisions).values()):
        if isinstance(values, np.ndarray):
            values.flags.writeable = False
    with imported(name) as function:
        method = describe(name, function)
        if method.pool == "cohort" and raw.cohort is not None:
            warn_if_few(raw.cohort.size)
        for size in sizes_of(raw, method, sizes) if method.sized else [None]:
            with blaming(name):
                returned = function(raw) if size is None else function(raw, size=size)
                scores = np.asarray(returned)
            if scores.shape != raw.decisions.score.shape or scores.dtype.kind not in "fiu":
                found = f"{scores.dtype} of shape {scores.shape}"
                raise ScorenormError(
                    f"method `{name}` returned {'None' if returned is None else found}. It must "
                    f"return one number per decision, of shape {raw.decisions.score.shape}."
                )
            yield size, scores
