"""`asnorm1`, `asnorm2`, `cn` and `ucn`, which rank the same cohort scores and so share a pass."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.norms.blocks import Side, batches, crossed_moments
from scorenorm.norms.moments import moments_by, standardise
from scorenorm.norms.sides import cohort_of, joined
from scorenorm.scores import RawScores

if TYPE_CHECKING:
    from scorenorm.norms.normaliser import Normaliser


def adaptive(raw: RawScores, fits: Sequence[Normaliser]) -> Iterator[Vector]:
    """The scores of each of `fits`, which may mix the four methods, and rise in size."""
    if len(raw.decisions.score) == len(fits) == 1 and fits[0].method in ("asnorm2", "cn"):
        yield _one_crossed_call(raw, fits[0])
        return
    scores, (table, models, tests) = raw.relative_scores, joined(raw)
    members, names = cohort_of(raw).size, {fit.method for fit in fits}
    # Those who choose members: first the models, then the tests.
    choosers = [models] * (names != {"ucn"}) + [tests] * (names != {"cn"})
    by = Side.of(table, members, np.concatenate(choosers))
    sizes = _sizes(fits, *names)
    held = len(scores) if names & {"asnorm2", "cn"} else len(by.rows)
    for span in batches(len(sizes), held):
        batch = [fit for fit in fits if sizes[span][0] <= (fit.size or 0) <= sizes[span][-1]]
        crossed = [tests, models] if _sizes(batch, "asnorm2") else [tests]
        yield from _one_pass(scores, by, crossed, batch)


def _one_crossed_call(raw: RawScores, fit: Normaliser) -> Vector:
    """For a service. The blockwise pass would compute each of the two rows twice."""
    scores, cohort, size = raw.relative_scores, cohort_of(raw), fit.size or 0
    e, x = cohort.of_models(raw.decisions.model), cohort.of_tests(raw.decisions.test)
    if fit.method == "cn":
        return scores - moments_by(x, e, size)[0]
    z_scores = standardise(scores, moments_by(e, x, size), fit.model_floor)
    return (z_scores + standardise(scores, moments_by(x, e, size), fit.test_floor)) / 2


def _one_pass(
    scores: Vector, by: Side, crossed: list[Indices], fits: Sequence[Normaliser]
) -> Iterator[Vector]:
    sizes, own_sizes = _sizes(fits, "asnorm2", "cn"), _sizes(fits, "asnorm1", "ucn")
    results: dict[str, Matrix] = {}
    if sizes:
        own: Matrix = np.empty((2, len(own_sizes), len(by.rows)))
        ranker = by.ranker(sorted({*sizes, *own_sizes}))

        def rank(place: slice, block: Matrix) -> Indices:
            ranks, rows = ranker.ranks(block), np.arange(len(block))
            if own_sizes:
                own[..., place] = by.ranker(own_sizes).moments(block, rows, ranks, rows)
            return ranks

        scored = Side.of(by.scores, by.members, np.concatenate(crossed))
        chunks = crossed_moments(scored, by=by, sizes=sizes, rank=rank)
        results = _crossed_scores(scores, chunks, sizes, fits)
    else:
        own = by.top_moments(own_sizes)
    models, tests = by.at[: len(scores)], by.at[-len(scores) :]
    for fit in fits:
        if fit.method in results:
            yield results[fit.method][:, sizes.index(fit.size or 0)].copy()
            continue
        moments = own[:, own_sizes.index(fit.size or 0)]
        if fit.method == "ucn":
            yield scores - moments[0].take(tests)
        else:
            z_scores = standardise(scores, moments.take(models, axis=1), fit.model_floor)
            yield (z_scores + standardise(scores, moments.take(tests, axis=1), fit.test_floor)) / 2


def _crossed_scores(
    scores: Vector,
    chunks: Iterator[tuple[Indices, Matrix]],
    sizes: list[int],
    fits: Sequence[Normaliser],
) -> dict[str, Matrix]:
    """(decisions, sizes) by method, from the moments of each X[top(E)] and then each E[top(X)]."""
    names = {fit.method for fit in fits} & {"asnorm2", "cn"}
    results: dict[str, Matrix] = {name: np.zeros((len(scores), len(sizes))) for name in names}
    floors = np.zeros((2, len(sizes)))
    for fit in fits:
        if fit.method == "asnorm2":
            floors[:, sizes.index(fit.size or 0)] = fit.test_floor, fit.model_floor
    for entries, moments in chunks:
        sides, decisions = np.divmod(entries, len(scores))
        for side, floor in enumerate(floors):
            here, theirs = decisions[sides == side], moments.swapaxes(1, 2)[:, sides == side]
            if "cn" in results and side == 0:
                results["cn"][here] = scores[here, None] - theirs[0]
            if "asnorm2" in results:
                results["asnorm2"][here] += standardise(scores[here, None], theirs, floor) / 2
    return results


def _sizes(fits: Sequence[Normaliser], *methods: str) -> list[int]:
    return sorted({fit.size or 0 for fit in fits if fit.method in methods})
