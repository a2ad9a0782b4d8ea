"""The GMM system: the workflow's stages and bundles train, enrol and score through it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from scorenorm.arrays import Matrix
from scorenorm.models.gmm import FrameBatch, Gmm, GmmBank, batches
from scorenorm.models.gmm_map import MapBank, map_offsets, shortlist
from scorenorm.models.gmm_training import fit_gmm
from scorenorm.scores import Conditions, Decisions, Pairs
from scorenorm.seeds import derive_seed
from scorenorm.store.artifact import Artifact
from scorenorm.systems.gmm.groups import ModelGroups
from scorenorm.systems.gmm.tables import SegmentScores
from scorenorm.systems.shards import Sharded

BATCH_FRAMES = 2**16


@dataclass(frozen=True, eq=False, kw_only=True)
class Gmms:
    """`gmm` trains each speaker's model alone, and `gmm_map` adapts the world's means.

    A model has one row per Gaussian: its weight, means and variances, or if adapted its means'
    offsets. Speech is scored against all that is given, so what no method needs is left out.
    """

    settings: Mapping[str, Any]  # the system's, with the `seed` and the `condition_names`
    world: Matrix  # no rows without a world model
    models: Sequence[Matrix] = ()
    members: Sequence[Matrix] = ()  # the cohort's models
    detectors: Sequence[Matrix] = ()  # one per condition; without them, labels count
    groups_held: int | None = None  # a limit on memory: see `ModelGroups`

    @staticmethod
    def fit(frames: Matrix, size: int, steps: int, *seed: object, threads: int = 1) -> Matrix:
        """A model trained from scratch: a speaker's, a half of the world's, or a detector."""
        model = fit_gmm(frames, size, iterations=steps, seed=derive_seed(*seed), threads=threads)
        return np.column_stack([model.weights, model.means, model.variances])

    def enrol(self, frames: Matrix) -> Matrix:
        settings = self.settings
        if self._prior:
            return map_offsets(self._prior, frames, relevance=settings["relevance"])
        return self.fit(frames, settings["components"], settings["iterations"], settings["seed"])

    def score_segments(
        self, segments: Iterable[Matrix], labels: list[str], pairs: Pairs | None = None
    ) -> tuple[SegmentScores, Decisions]:
        """Against the world, the cohort, and every model or only those in `pairs`.

        `labels` are the segments' conditions. Only one batch of segments is held at a time.
        """
        labelled = Conditions.of_labels([], labels, self.settings["condition_names"]).of_tests
        paired, first = np.empty(len(pairs.test) if pairs else 0), 0
        blocks = [SegmentScores.empty(0 if pairs else len(self.models), len(self.members))]
        for frames in batches(segments, BATCH_FRAMES):
            speech, stop = self._prepare(frames), first + len(frames)
            if pairs:
                own = (first <= pairs.test) & (pairs.test < stop)
                tests, models = pairs.test[own] - first, pairs.model[own]
                paired[own] = self._models.score_pairs(speech, tests, models)
            watchlist = np.empty((len(frames), 0)) if pairs else self._models.score_all(speech)
            world = self._world.score_all(speech) if len(self.world) else np.zeros((len(frames), 1))
            cohort, conditions = self._members.score_all(speech) - world, labelled[first:stop]
            if self.detectors:
                conditions = self._detectors.score(FrameBatch.of(frames)).argmax(axis=1)
            blocks.append(SegmentScores(watchlist, world[:, 0], cohort, conditions))
            first = stop
        joined = SegmentScores(*map(np.concatenate, zip(*blocks, strict=True)))
        return joined, Decisions.of_pairs(pairs, paired)

    def score_models(self, segments: Iterable[Matrix]) -> Matrix:
        """Against every model, and nothing else: (segments, models)."""
        speech = map(self._prepare, batches(segments, BATCH_FRAMES))
        return np.vstack([np.empty((0, len(self.models))), *map(self._models.score_all, speech)])

    def _prepare(self, segments: Sequence[Matrix]) -> FrameBatch:
        batch, prior = FrameBatch.of(segments), self._prior
        return shortlist(prior, batch, self.settings["top_components"]) if prior else batch

    def _groups(self, models: Sequence[Matrix]) -> ModelGroups:
        bank = partial(MapBank, self._prior) if self._prior else _bank
        return ModelGroups(models, bank, self.groups_held)

    @cached_property
    def _prior(self) -> Gmm | None:
        return unpacked(self.world) if self.settings["type"] == "gmm_map" else None

    @cached_property
    def _world(self) -> ModelGroups:
        """Beside adapted models it is scored on their shortlist, so their ratio is unbiased."""
        return self._groups([np.zeros_like(self._prior.means) if self._prior else self.world])

    @cached_property
    def _models(self) -> ModelGroups:
        return self._groups(self.models)

    @cached_property
    def _members(self) -> ModelGroups:
        return self._groups(self.members)

    @cached_property
    def _detectors(self) -> GmmBank:
        return _bank(self.detectors)


def unpacked(rows: Matrix) -> Gmm:
    return Gmm(rows[:, 0], *np.hsplit(rows[:, 1:], 2))


def _bank(models: Sequence[Matrix]) -> GmmBank:
    return GmmBank(list(map(unpacked, models)))


def load_models(shards: list[Artifact]) -> Sharded[Matrix]:
    return Sharded(shards, lambda shard, index: shard.array(f"models/{index}"))


def load_detectors(stored: Artifact | None) -> dict[str, Matrix]:
    """By the names of their conditions."""
    if stored is None:
        return {}
    return {name: stored.array(f"models/{at}") for at, name in enumerate(stored.json("names"))}


def load_world(halves: list[Artifact]) -> Matrix:
    """The genders' models pooled with equal weight."""
    if not (parts := [half.array("model") for half in halves if "model" in half]):
        return np.empty((0, 0))
    rows = np.concatenate(parts)
    rows[:, 0] /= len(parts)
    return rows
