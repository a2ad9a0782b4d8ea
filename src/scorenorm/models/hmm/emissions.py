"""The log emissions of a sentence's states under many models, as `HmmBank` lays them out."""

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.lanes import (
    LANES,
    filled,
    fma,
    helper,
    kernel,
    load,
    log_sum,
    minimum,
    new_tile,
    store,
)


@kernel
def fill_emissions(
    frames: Matrix,
    terms: Matrix,
    shared: Matrix,
    states: Indices,
    chosen: Indices,
    emissions: Matrix,
) -> None:
    """Fill `emissions`, which is (chosen models, states, frames).

    `terms`, (all states, all models, gaussians, width), multiply the start of (1, x, x²), and
    `shared`, (all states, gaussians, the rest), the remaining entries.
    """
    (_, models, gaussians, width), dimensions = terms.shape, frames.shape[1]
    every = np.arange(gaussians)
    picked = (chosen.reshape((-1, 1)) * gaussians + every).ravel()
    powers, scores = new_tile(1 + 2 * dimensions, frames), new_tile(1, frames)
    costs, common = new_tile(len(picked) + 3, frames), new_tile(gaussians + 3, frames)
    rows = terms.reshape((len(terms), models * gaussians, width))
    for first in range(0, len(frames), LANES):
        count = min(LANES, len(frames) - first)
        for lane in range(count):
            powers[0, lane] = 1
            for d in range(dimensions):
                x = frames[first + lane, d]
                powers[1 + d, lane], powers[1 + dimensions + d, lane] = x, x * x
        for place, state in enumerate(states):
            _products(rows[state], picked, powers, 0, costs)
            _products(shared[state], every, powers, width, common)
            for model in range(len(chosen)):
                own = costs[model * gaussians : (model + 1) * gaussians]
                lowest = filled(load(own, 0, LANES), np.inf)
                for at in range(0, gaussians * LANES, LANES):
                    cost = load(own, at, LANES) + load(common, at, LANES)
                    store(own, at, cost)
                    lowest = minimum(lowest, cost)
                store(scores, 0, log_sum(own, lowest))
                emitted = emissions[model, place, first:]
                for lane in range(count):
                    emitted[lane] = scores[0, lane]


@helper
def _products(rows: Matrix, picked: Indices, powers: Matrix, skip: int, out: Matrix) -> None:
    """rows[picked] @ powers[skip:], four rows at a time: `out` needs three extra rows."""
    last = len(picked) - 1
    for at in range(0, len(picked), 4):
        p, q = rows[picked[at]], rows[picked[min(at + 1, last)]]
        r, s = rows[picked[min(at + 2, last)]], rows[picked[min(at + 3, last)]]
        a = b = c = d = filled(load(powers, 0, LANES), 0.0)
        for term in range(rows.shape[1]):
            x = load(powers, (skip + term) * LANES, LANES)
            a, b = fma(x, p[term], a), fma(x, q[term], b)
            c, d = fma(x, r[term], c), fma(x, s[term], d)
        store(out, at * LANES, a)
        store(out, (at + 1) * LANES, b)
        store(out, (at + 2) * LANES, c)
        store(out, (at + 3) * LANES, d)
