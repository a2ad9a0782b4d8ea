"""Viterbi and forward-backward along a sentence's chain of positions.

`emissions` is (distinct states, frames), `rows` maps positions to it, and `arcs` comes from
`Sentence.transitions`. A path ends in the last position, or just before the closing silence.
There must be at least as many frames as speech positions.
"""

import numpy as np
from numba import njit

from scorenorm.arrays import Indices, Matrix

SKIP = 4  # from a word's last position, over the three of silence, to the next word's first
NEGLIGIBLE = 1e-7  # of a frame's posterior
FAR = 25.0  # log-probabilities this far apart add up to the larger

# A trellis is (SKIP + positions, 1 + frames). The margins hold the start, at [SKIP - 1, 0].


@njit(cache=True)
def viterbi(emissions: Matrix, rows: Indices, arcs: Matrix, sums: Matrix, frames: Matrix) -> None:
    """Fill (models, positions) `sums` and `frames` from each model's best path.

    Here `emissions` and `arcs` have a leading axis of models. A frame adds its log emission
    and the log transition into it.
    """
    length = emissions.shape[2]
    best = _trellis(len(rows), length)
    for model in range(len(emissions)):
        for position in range(len(rows)):
            emitted = emissions[model, rows[position]]
            stay, step, skip = arcs[model, position]
            here, before, word = (
                best[SKIP + position, 1:],
                best[SKIP + position - 1],
                best[position],
            )
            score = -np.inf
            for t in range(length):
                # In this order only one sum and one maximum wait for the previous frame.
                entered = max(before[t] + step, word[t] + skip) + emitted[t]
                score = max(score + (stay + emitted[t]), entered)
                here[t] = score
        _trace(best, arcs[model], sums[model], frames[model])


@njit(cache=True)
def _trace(best: Matrix, arcs: Matrix, sums: Matrix, frames: Matrix) -> None:
    sums[:], frames[:] = 0, 0
    at, length = len(best) - 1, best.shape[1] - 1
    if best[at - SKIP + 1, length] >= best[at, length]:
        at -= SKIP - 1
    for t in range(length - 1, -1, -1):
        stay, step, skip = arcs[at - SKIP]
        source, top = at, best[at, t] + stay
        if best[at - 1, t] + step > top:
            source, top = at - 1, best[at - 1, t] + step
        if best[at - SKIP, t] + skip > top:
            source = at - SKIP
        sums[at - SKIP] += best[at, t + 1] - best[source, t]
        frames[at - SKIP] += 1
        at = source


@njit(cache=True)
def forward_backward(
    emissions: Matrix, rows: Indices, arcs: Matrix
) -> tuple[float, Matrix, Matrix]:
    """The log-likelihood, and the posteriors and expected self-loops of the distinct states.

    Posteriors are (distinct states, frames). They are passed back along the forward
    probabilities, which needs no work wherever they are negligible.
    """
    length = emissions.shape[1]
    forward = _trellis(len(rows), length)
    for position in range(len(rows)):
        emitted, at = emissions[rows[position]], SKIP + position
        stay, step, skip = arcs[position]
        for t in range(length):
            entered = _log_add(forward[at - 1, t] + step, forward[position, t] + skip)
            forward[at, t + 1] = _log_add(forward[at, t] + stay, entered) + emitted[t]

    total = _log_add(forward[-1, length], forward[-SKIP, length])
    posteriors, loops = np.zeros(emissions.shape), np.zeros(len(emissions))
    now, earlier = np.zeros(len(forward)), np.zeros(len(forward))
    for at in (-1, -SKIP):
        now[at] = np.exp(forward[at, length] - total)
    for t in range(length - 1, -1, -1):
        for at in range(SKIP, len(forward)):
            if now[at] > NEGLIGIBLE:
                row = rows[at - SKIP]
                posteriors[row, t] += now[at]
                arrived = forward[at, t + 1] - emissions[row, t]
                for arc, source in enumerate((at, at - 1, at - SKIP)):
                    share = now[at] * np.exp(forward[source, t] + arcs[at - SKIP, arc] - arrived)
                    earlier[source] += share
                    if source == at:
                        loops[row] += share
        now, earlier = earlier, now
        earlier[:] = 0
    return total, posteriors, loops


@njit(cache=True)
def _trellis(positions: int, length: int) -> Matrix:
    trellis = np.empty((SKIP + positions, 1 + length))
    trellis[:SKIP], trellis[:, 0] = -np.inf, -np.inf
    trellis[SKIP - 1, 0] = 0
    return trellis


@njit(cache=True, inline="always")
def _log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high + np.log(1 + np.exp(low - high)) if low > high - FAR else high
