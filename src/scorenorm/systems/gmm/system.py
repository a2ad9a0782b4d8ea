"""The GMM systems: the workflow's stages and bundles train, enrol and score through them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.models.gmm import FrameBatch, Gmm, GmmBank, batches
from scorenorm.models.gmm_map import MapBank, map_offsets, shortlist
from scorenorm.models.gmm_training import fit_gmm
from scorenorm.scores import Conditions, Decisions, Pairs
from scorenorm.seeds import derive_seed
from scorenorm.systems.gmm.groups import ModelGroups
from scorenorm.systems.gmm.storage import packed, unpacked
from scorenorm.systems.gmm.tables import SegmentScores

BATCH_FRAMES = 2**16


@dataclass(frozen=True, eq=False)
class Gmms:
    """`gmm`: each speaker's model is trained alone, and every model is scored in full.

    It scores against whatever it is given, so a part that no method needs is left out.
    """

    settings: Mapping[str, Any]  # the system's keys that are used, and the `seed`
    world: Gmm | None = None
    models: Sequence[Matrix] = ()  # as `enrol` returns them
    members: Sequence[Matrix] = ()  # the cohort's models
    condition_names: Sequence[str] = ()
    detectors: Sequence[Matrix] = ()  # one per condition; without them, labels count
    groups_held: int | None = None  # a limit on memory: see `ModelGroups`

    @staticmethod
    def of(settings: Mapping[str, Any], **parts: Any) -> "Gmms":
        return {"gmm": Gmms, "gmm_map": AdaptedGmms}[settings["type"]](settings, **parts)

    @staticmethod
    def fit(
        frames: Matrix, components: int, iterations: int, *seed: object, threads: int = 1
    ) -> Matrix:
        """A model trained from scratch: a speaker's, a half of the world's, or a detector."""
        start = derive_seed(*seed)
        return packed(
            fit_gmm(frames, components, iterations=iterations, seed=start, threads=threads)
        )

    def enrol(self, frames: Matrix) -> Matrix:
        settings = self.settings
        return self.fit(frames, settings["components"], settings["iterations"], settings["seed"])

    def score(
        self, segments: Iterable[Matrix], labels: Sequence[str], pairs: Pairs | None = None
    ) -> tuple[SegmentScores, Decisions]:
        """Score segments against the world, the cohort, and every model or only those in `pairs`.

        `labels` are the segments' conditions. Only one batch of segments is held at a time.
        """
        labelled = Conditions.of_labels([], list(labels), list(self.condition_names)).of_tests
        paired = Decisions.of_pairs(pairs, np.empty(len(pairs.test) if pairs else 0))
        order = np.argsort(paired.test, kind="stable")
        tests, first = paired.test[order], 0
        blocks = [SegmentScores.empty(0 if pairs else len(self.models), len(self.members))]
        for frames in batches(segments, BATCH_FRAMES):
            speech, stop = self._prepare(frames), first + len(frames)
            if pairs:
                own = order[slice(*tests.searchsorted([first, stop]))]
                paired.score[own] = self._models.score_pairs(
                    speech, pairs.test[own] - first, pairs.model[own]
                )
            watchlist = np.empty((len(frames), 0)) if pairs else self._models.score_all(speech)
            world = self._world_scores(speech)
            cohort = self._members.score_all(speech) - world[:, None]
            conditions = labelled[first:stop]
            if self.detectors:
                conditions = self._detectors.score(FrameBatch.of(frames)).argmax(axis=1)
            blocks.append(SegmentScores(watchlist, world, cohort, conditions))
            first = stop
        return SegmentScores.joined(blocks), paired

    def score_models(self, segments: Iterable[Matrix]) -> Matrix:
        """Only (segments, models)."""
        speech = map(self._prepare, batches(segments, BATCH_FRAMES))
        return np.vstack([np.empty((0, len(self.models))), *map(self._models.score_all, speech)])

    def _prepare(self, segments: Sequence[Matrix]) -> FrameBatch:
        return FrameBatch.of(segments)

    @property
    def _bank(self) -> Callable[[list[Matrix]], GmmBank | MapBank]:
        """Not a method: in a cycle with its groups, an edited bundle's models would linger."""
        return lambda models: GmmBank(list(map(unpacked, models)))

    def _world_scores(self, speech: FrameBatch) -> Vector:
        return self._world.score(speech)[:, 0] if self.world else np.zeros(len(speech))

    @cached_property
    def _world(self) -> GmmBank | MapBank:
        assert self.world
        return GmmBank([self.world])

    @cached_property
    def _models(self) -> ModelGroups:
        return ModelGroups(self.models, self._bank, self.groups_held)

    @cached_property
    def _members(self) -> ModelGroups:
        return ModelGroups(self.members, self._bank, self.groups_held)

    @cached_property
    def _detectors(self) -> GmmBank:
        return GmmBank(list(map(unpacked, self.detectors)))


class AdaptedGmms(Gmms):
    """`gmm_map`: the world is scored on the same shortlist, so their ratio is unbiased by it."""

    world: Gmm

    def enrol(self, frames: Matrix) -> Matrix:
        return map_offsets(self.world, frames, relevance=self.settings["relevance"])

    def _prepare(self, segments: Sequence[Matrix]) -> FrameBatch:
        return shortlist(self.world, FrameBatch.of(segments), self.settings["top_components"])

    @property
    def _bank(self) -> Callable[[list[Matrix]], MapBank]:
        return partial(MapBank, self.world)

    @cached_property
    def _world(self) -> MapBank:
        return self._bank([np.zeros_like(self.world.means)])
