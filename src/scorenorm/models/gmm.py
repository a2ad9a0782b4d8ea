"""Diagonal-covariance Gaussian mixture models, and their log-likelihoods."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.errors import ScorenormError
from scorenorm.models.gmm_kernels import GROUP, add_scores

# This many standard deviations from zero, float32 still resolves 1e-5 of a standard deviation.
FLOAT32_MAX_DEVIATIONS = 200
LARGEST_VALUE = 1e12  # its square, in units of a small variance, still fits float32
BATCH_FRAMES = 16_384


@dataclass(frozen=True, init=False, eq=False)
class Gmm:
    """A mixture of M diagonal Gaussians in D dimensions, stored as float64.

    `weights` is (M,) and sums to 1. `means` and `variances` are (M, D), in the features' units.

    D. A. Reynolds and R. C. Rose, "Robust text-independent speaker identification using Gaussian
    mixture speaker models", IEEE Trans. Speech and Audio Processing 3(1), 1995.

    >>> Gmm([0.5, 0.5], means=[[-1], [1]], variances=[[1], [1]]).means.shape
    (2, 1)
    """

    weights: Vector
    means: Matrix
    variances: Matrix

    def __init__(self, weights: ArrayLike, means: ArrayLike, variances: ArrayLike) -> None:
        for name, given in (("weights", weights), ("means", means), ("variances", variances)):
            values = np.array(given, dtype=np.float64, order="C")
            if not np.isfinite(values).all():
                raise ScorenormError(f"A GMM's {name} must be finite, but hold NaN or infinity.")
            object.__setattr__(self, name, values)
        shapes = self.weights.shape, self.means.shape, self.variances.shape
        if self.means.ndim != 2 or shapes != (shapes[1][:1], shapes[1], shapes[1]):
            raise ScorenormError(
                f"A GMM's weights, means and variances must be (M,), (M, D) and (M, D): {shapes}."
            )
        if (self.weights < 0).any() or abs(self.weights.sum() - 1) > 1e-3:
            raise ScorenormError(
                f"A GMM's weights must not be negative and must sum to 1; these sum to "
                f"{self.weights.sum():g}."
            )
        if not (self.variances.size and (self.variances > 0).all()):
            raise ScorenormError("A GMM's variances must all be positive.")


def score_gmms(models: Sequence[Gmm], segments: Iterable[ArrayLike]) -> Matrix:
    """Each segment's mean log-likelihood per frame under each model, in nats: (models, segments).

    A segment is (frames, D). Segments may differ in length, and models in their number of
    Gaussians. `Gmm` cites the source, which sums over frames where this averages.

    >>> standard = Gmm([1.0], [[0.0]], [[1.0]])
    >>> score_gmms([standard], [[[0.0]], [[1.0], [-1.0]]]).round(4)
    array([[-0.9189, -1.4189]])
    """
    if isinstance(models, Gmm):
        raise ScorenormError("Give a list of models, as in score_gmms([model], [frames]).")
    dimensions = {model.means.shape[1] for model in models}
    if len(dimensions) > 1:
        raise ScorenormError(f"The models differ in their dimensions: {sorted(dimensions)}.")
    checked = (
        checked_frames(frames, f"Segment {index}", *dimensions)
        for index, frames in enumerate(segments)
    )
    bank = GmmBank(models)
    blocks = [bank.score(FrameBatch.of(batch)) for batch in batches(checked, BATCH_FRAMES)]
    return np.concatenate([np.empty((0, len(models))), *blocks]).T


def checked_frames(given: ArrayLike, name: str, dimensions: int | None = None) -> Matrix:
    frames = np.asarray(given)
    if frames.dtype != np.float32:
        frames = frames.astype(np.float64, copy=False)
    if frames.ndim != 2:
        raise ScorenormError(f"{name} must be (frames, dimensions), but is {frames.shape}.")
    if not frames.size:
        raise ScorenormError(f"{name} has no frames. Was its audio shorter than one window?")
    if dimensions not in (None, frames.shape[1]):
        raise ScorenormError(
            f"{name} has {frames.shape[1]} dimensions, but the model has {dimensions}."
        )
    if not max(-frames.min(), frames.max()) <= LARGEST_VALUE:
        raise ScorenormError(f"{name} holds NaN, infinity or a value beyond ±{LARGEST_VALUE:g}.")
    return frames


def batches(segments: Iterable[Matrix], frames: int) -> Iterator[list[Matrix]]:
    """Group successive segments into batches of at least `frames` frames."""
    batch, held = [], 0
    for segment in segments:
        batch.append(segment)
        held += len(segment)
        if held >= frames:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


@dataclass(frozen=True)
class FrameBatch:
    """Concatenated segments: segment i is frames[bounds[i] : bounds[i + 1]]."""

    frames: Matrix
    bounds: Indices

    @classmethod
    def of(cls, segments: Sequence[Matrix]) -> "FrameBatch":
        frames = np.concatenate(segments) if len(segments) > 1 else segments[0]
        return cls(frames, np.cumsum([0, *map(len, segments)]))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def span(self, segment: int | None) -> tuple[slice, Indices, Indices]:
        """The frames of one segment (or all), each frame's segment, and frames per segment."""
        bounds = self.bounds if segment is None else self.bounds[segment : segment + 2]
        counts = np.diff(bounds)
        return slice(bounds[0], bounds[-1]), np.repeat(np.arange(len(counts)), counts), counts


class GmmBank:
    """Models laid out for the kernel. Those of one size and precision share a stack."""

    def __init__(self, models: Sequence[Gmm]) -> None:
        kinds: dict[object, list[Matrix]] = {}
        places = []
        for model in models:
            table = cost_table(model, precision_for(model, model.means))
            kind = (table.shape, table.dtype)
            stack = kinds.setdefault(kind, [])
            places.append((list(kinds).index(kind), len(stack)))
            stack.append(table)
        self._stacks = [np.stack(stack) for stack in kinds.values()]
        self._places = np.array(places, dtype=np.intp).reshape(-1, 2)

    def score(
        self, batch: FrameBatch, segment: int | None = None, models: Indices | None = None
    ) -> Matrix:
        """Mean log-likelihoods, (segments, models). None selects every segment or model."""
        span, segment_of, counts = batch.span(segment)
        stack_of, place = (self._places if models is None else self._places[models]).T
        scores = np.empty((len(counts), len(place)))
        for index, stack in enumerate(self._stacks):
            chosen = place[stack_of == index]
            frames = np.ascontiguousarray(batch.frames[span], dtype=stack.dtype)
            sums = np.zeros((len(counts), len(chosen)))
            add_scores(frames, segment_of, stack, chosen, sums)
            scores[:, stack_of == index] = sums / counts[:, None]
        return scores


def precision_for(model: Gmm, extent: Matrix) -> type[np.floating[Any]]:
    """float32, unless it is too coarse for the model's variances at values as large as `extent`."""
    narrow = model.variances.min() < 1e-12
    far = (np.square(extent / FLOAT32_MAX_DEVIATIONS) > model.variances).any()
    return np.float64 if narrow or far else np.float32


def cost_table(model: Gmm, dtype: type[np.floating[Any]]) -> Matrix:
    """One model as `gmm_kernels` reads it. Padding, like a weight of zero, costs infinity."""
    components, dimensions = model.means.shape
    table = np.zeros((-(-components // GROUP) * GROUP, 2, dimensions + 1), dtype=dtype)
    scales, shifts = table[:components, 0, :-1], table[:components, 1, :-1]
    scales[:] = np.sqrt(0.5 / np.log(2) / model.variances)
    shifts[:] = -model.means * scales
    log_weights = np.log2(model.weights, out=np.full(components, -np.inf), where=model.weights > 0)
    table[:components, 0, -1] = 0.5 * np.log2(2 * np.pi * model.variances).sum(axis=1) - log_weights
    table[components:, 0, -1] = np.inf
    grouped = table.reshape(-1, GROUP, 2, dimensions + 1).transpose(0, 3, 2, 1)
    return np.ascontiguousarray(grouped.reshape(-1, dimensions + 1, 2 * GROUP))


def padded_rows(values: Matrix, multiple: int, dtype: type[np.floating[Any]]) -> Matrix:
    """`values` with zero columns appended, up to a width that `multiple` divides."""
    return np.pad(np.ascontiguousarray(values, dtype), ((0, 0), (0, -values.shape[1] % multiple)))
