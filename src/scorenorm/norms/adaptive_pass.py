"""One pass over the cohort scores that serves several adaptive methods, at all their sizes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.norms.blocks import CohortRows, batches, crossed_moments
from scorenorm.norms.method import sizes_of
from scorenorm.norms.moments import moments_by
from scorenorm.norms.sides import cohort_of, joined
from scorenorm.scores import RawScores

if TYPE_CHECKING:
    from scorenorm.norms.families.adaptive import Adaptive


def adaptive_scores(raw: RawScores, fits: Sequence[Adaptive]) -> Iterator[Vector]:
    """The scores of each of `fits`, which rise in size."""
    scores, cohort = raw.relative_scores, cohort_of(raw)
    if len(scores) == len(fits) == 1 and (fit := fits[0]).crossed:
        # A service's call, for which the blockwise pass would compute both rows twice.
        pair = cohort.of_models(raw.decisions.model), cohort.of_tests(raw.decisions.test)
        moments = {
            side: moments_by(pair[side], pair[1 - side], fit.size or 0) for side in fit.sides
        }
        yield _mean_term(fit, scores, moments)
        return
    table, rows = joined(raw)
    scored = sorted({side for fit in fits if fit.crossed for side in fit.sides})
    alone = sorted({side for fit in fits if not fit.crossed for side in fit.sides})
    choosers = list(dict.fromkeys([*(1 - side for side in scored), *alone]))
    by = CohortRows.of(table, cohort.size, np.concatenate([rows[side] for side in choosers]))
    places = dict(zip(choosers, np.split(by.at, len(choosers)), strict=True))
    sizes = sizes_of(fits)
    for span in batches(len(sizes), len(scores if scored else by.rows)):
        batch = [fit for fit in fits if fit.size in sizes[span]]
        own_sizes = sizes_of([fit for fit in batch if not fit.crossed])
        if crossed := [fit for fit in batch if fit.crossed]:
            entries = CohortRows.of(table, cohort.size, np.concatenate([rows[s] for s in scored]))
            own, columns = _crossed_pass(scores, entries, scored, by, crossed, own_sizes)
        else:
            own, columns = by.top_moments(own_sizes), {}
        for fit in batch:
            if fit.crossed:
                yield columns.pop(fit).copy()
            else:
                found = own[:, own_sizes.index(fit.size or 0)]
                yield _mean_term(fit, scores, {s: found.take(places[s], axis=1) for s in fit.sides})


def _mean_term(fit: Adaptive, scores: Vector, moments: dict[int, Matrix]) -> Vector:
    terms = [fit.term(scores, moments[side], fit.floors[side]) for side in fit.sides]
    return sum(terms[1:], terms[0]) / len(terms)


def _crossed_pass(
    scores: Vector,
    entries: CohortRows,
    scored: list[int],
    by: CohortRows,
    fits: Sequence[Adaptive],
    own_sizes: list[int],
) -> tuple[Matrix, dict[Adaptive, Vector]]:
    """The moments of the choosers' own highest scores, and the scores of the crossed `fits`.

    `entries` holds the decisions' rows for each of the `scored` sides in turn. Their moments are
    too many to hold, so each term is added to its score as it comes.
    """
    sizes, own = sizes_of(fits), np.empty((2, len(own_sizes), len(by.rows)))
    ranker = by.ranker(sorted({*sizes, *own_sizes}))

    def rank(place: slice, block: Matrix) -> Indices:
        ranks, rows = ranker.ranks(block), np.arange(len(block))
        if own_sizes:
            own[..., place] = by.ranker(own_sizes).moments(block, rows, ranks, rows)
        return ranks

    floors = {type(fit): np.zeros((2, len(sizes))) for fit in fits}
    totals = {kind: np.zeros((len(scores), len(sizes))) for kind in floors}
    for fit in fits:
        floors[type(fit)][:, sizes.index(fit.size or 0)] = fit.floors
    for chunk, moments in crossed_moments(entries, by=by, sizes=sizes, rank=rank):
        turns, decisions = np.divmod(chunk, len(scores))
        for turn, side in enumerate(scored):
            here, theirs = decisions[turns == turn], moments.swapaxes(1, 2)[:, turns == turn]
            for kind, total in totals.items():
                if side in kind.sides:
                    term = kind.term(scores[here, None], theirs, floors[kind][side])
                    total[here] += term / len(kind.sides)
    return own, {fit: totals[type(fit)][:, sizes.index(fit.size or 0)] for fit in fits}
