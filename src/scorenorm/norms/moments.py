"""The statistics behind every method. The last axis runs over the cohort's members."""

from collections.abc import Callable, Sequence

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix, Vector

FLOOR = 0.01  # of the median deviation
ROWS_AT_ONCE = 1024


def standardise(scores: Matrix, moments: Matrix, floor: float | Vector) -> Matrix:
    """z(s; S), given the mean and the deviation of S."""
    mean, deviation = moments
    return (scores - mean) / floored(deviation, floor)


def floored(deviations: Vector, floor: float | Vector) -> Vector:
    """Raise deviations to the floor. Without one, a deviation of zero leaves a score unscaled."""
    raised = np.maximum(deviations, floor)
    return raised if np.asarray(floor).all() else np.where(raised > 0, raised, 1)


def floor_of(deviations: Vector) -> float:
    """A share of the median of the deviations above zero; 0 if there are none."""
    positive = deviations[deviations > 0]
    return FLOOR * float(np.median(positive)) if len(positive) else 0.0


def moments_of(scores: Matrix) -> Matrix:
    """The mean and the deviation of each row, as (2, rows)."""
    return leading_moments(scores, [scores.shape[-1]])[:, 0]


def moments_of_products(
    features: Callable[[Indices], Matrix], rows: Indices, members: Matrix, scales: Matrix | None
) -> Matrix:
    """`moments_of(features(rows) @ members.T)`, from the members' mean and covariance.

    `scales` holds a mean and a deviation for each member, which first standardise its scores.
    """
    shifts, deviations = (
        scales if scales is not None else np.array([[0], [1]]).repeat(len(members), 1)
    )

    def standardised(part: slice) -> Matrix:
        """Appends minus the shift, which the constant 1 of a row's features then adds."""
        return np.column_stack([members[part], -shifts[part]]) / deviations[part, None]

    origin = standardised(slice(1))  # as in `leading_moments`
    total, scatter = np.zeros(origin.size), np.zeros((origin.size, origin.size))
    for start in range(0, len(members), ROWS_AT_ONCE):
        offsets = standardised(slice(start, start + ROWS_AT_ONCE)) - origin
        total += offsets.sum(axis=0)
        scatter += offsets.T @ offsets
    mean = total / len(members)
    variances, axes = np.linalg.eigh(scatter / len(members) - np.outer(mean, mean))
    factors = np.column_stack([origin[0] + mean, axes * np.sqrt(np.maximum(variances, 0))])
    factors, result = factors.astype(members.dtype), np.empty((2, len(rows)))
    for start in range(0, len(rows), ROWS_AT_ONCE):
        part = slice(start, start + ROWS_AT_ONCE)
        products = features(rows[part]) @ factors[:-1] + factors[-1]
        result[:, part] = products[:, 0], np.sqrt(np.vecdot(products[:, 1:], products[:, 1:]))
    return result


def leading_moments(scores: Matrix, sizes: Sequence[int]) -> Matrix:
    """The same of each row's first K scores for each K of the rising `sizes`: (2, sizes, rows)."""
    # Offsets from one of the scores keep the variance accurate, and equal scores give 0.
    offsets = scores[..., : sizes[-1]].astype(np.float64)
    origin = offsets[..., :1].copy()
    offsets -= origin
    starts = [0, *sizes[:-1]]
    mean = np.add.reduceat(offsets, starts, axis=-1).cumsum(axis=-1) / sizes
    offsets *= offsets
    square = np.add.reduceat(offsets, starts, axis=-1).cumsum(axis=-1) / sizes
    return np.array([(origin + mean).T, np.sqrt(np.maximum(square - mean**2, 0)).T])


def top_moments(scores: Matrix, sizes: Sequence[int]) -> Matrix:
    """As `leading_moments`, of each row's K highest. Reorders `scores`."""
    lowest = scores.shape[-1] - sizes[-1]
    if 2 * lowest > scores.shape[-1]:
        # As integers, floats partition faster, and in the right order unless they are negative.
        scores.view(f"i{scores.itemsize}").partition(lowest, axis=-1)
        redone = np.signbit(scores[:, lowest])
        scores[redone] = np.partition(scores[redone], lowest, axis=-1)
    elif lowest:
        scores.partition(lowest, axis=-1)
    highest = scores[..., lowest:]
    if len(sizes) > 1:
        highest.sort(axis=-1)
    return leading_moments(highest[..., ::-1], sizes)


def moments_among(scores: Matrix, chosen: Mask) -> Matrix:
    """As `moments_of`, over each row's `chosen` members."""
    origin = np.take_along_axis(scores, chosen.argmax(axis=-1, keepdims=True), axis=-1)
    offsets, count = (scores.astype(np.float64) - origin) * chosen, chosen.sum(axis=-1)
    mean, square = offsets.sum(axis=-1) / count, np.vecdot(offsets, offsets) / count
    return np.stack([origin[..., 0] + mean, np.sqrt(np.maximum(square - mean**2, 0))])


def top_members(scores: Matrix, size: int) -> Indices:
    """Each row's `size` highest members, best first. Of equal scores the earlier member leads."""
    if scores.dtype != np.float32:
        return np.argsort(-scores, axis=-1, kind="stable")[..., :size]
    # Packing a score and its member's index into one integer sorts ten times faster.
    bits = (0 - scores).view(np.int32)  # unlike -scores, this leaves no negative zero
    bits ^= (bits >> 31) & 0x7FFFFFFF
    keys = bits.astype(np.int64)
    keys <<= 32
    keys |= np.arange(scores.shape[-1])
    keys.partition(size - 1, axis=-1)
    return np.sort(keys[..., :size], axis=-1) & 0xFFFFFFFF


def moments_by(scores: Matrix, by: Matrix, size: int) -> Matrix:
    """As `moments_of`, over the `size` members that are highest in the same row of `by`."""
    return moments_of(np.take_along_axis(scores, top_members(by, size), axis=-1))
