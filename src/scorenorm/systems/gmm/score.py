"""Score one shard of the tests, enrolments and cohort segments against the GMMs that they meet.

Each result is a table named "rows/columns", and holds every `shards`-th row from `shard` on.
"""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from scorenorm.arrays import Matrix, Vector
from scorenorm.features.store import FeatureStore
from scorenorm.models.gmm import FrameBatch, GmmBank, batches
from scorenorm.progress import progress
from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.gmm.mixtures import AdaptedMixtures, Mixtures, StoredModels
from scorenorm.systems.gmm.speech import is_speechless
from scorenorm.systems.gmm.storage import load_world, unpacked

BATCH_FRAMES = 2**16

# Of a batch's frames, the same prepared for scoring, and its first row in the shard.
Column = Callable[[list[Matrix], FrameBatch, int], ArrayLike]


def score_shard(
    out: ArtifactWriter,
    *,
    protocol: Artifact,
    cohort: Artifact | None,
    features: list[Artifact],
    cohort_features: list[Artifact],
    models: list[Artifact],
    cohort_models: list[Artifact],
    world: list[Artifact],
    detectors: Artifact | None,
    shard: int,
    shards: int,
    top_components: int | None,
) -> None:
    def write(
        role: str, source: Artifact, stored: list[Artifact], columns: Mapping[str, Column]
    ) -> None:
        segments = progress(load_segments(source, role)[shard::shards], f"{role} segments scored")
        blocks: dict[str, list[ArrayLike]] = {}
        first = 0
        for frames in batches(map(FeatureStore(stored).speech, segments), BATCH_FRAMES):
            speech = kind.prepare(frames)
            for name, column in columns.items():
                blocks.setdefault(name, []).append(column(frames, speech, first))
            first += len(frames)
        for name, parts in blocks.items():
            out.array(f"{role}/{name}", np.concatenate(parts))

    trials = Trials.load(protocol)
    if top_components:
        kind: Mixtures = AdaptedMixtures(load_world(world), top_components)
    else:
        kind = Mixtures(load_world(world) if world else None)
    enrolled = StoredModels(models, kind)
    every_model: dict[str, Column] = {"models": lambda _, speech, __: enrolled.score_all(speech)}

    sides: dict[str, Column] = {}
    if world:
        sides["world"] = lambda _, speech, __: kind.world_scores(speech)
    if detectors and (names := detectors.json("names")):
        out.json("conditions", names)
        bank = GmmBank([unpacked(detectors.array(f"models/{n}")) for n in range(len(names))])
        sides["condition"] = lambda frames, *_: bank.score(FrameBatch.of(frames)).argmax(axis=1)
    if cohort:
        members = StoredModels(cohort_models, kind)
        sides["members"] = lambda _, speech, __: members.score_all(speech)
        write("cohort", cohort, cohort_features, sides | every_model)

    sides["speechless"] = lambda frames, *_: [is_speechless(test) for test in frames]
    if trials.open_set:
        write("enrol", protocol, features, every_model)
        write("test", protocol, features, sides | every_model)
        return

    listed = np.flatnonzero(trials.test % shards == shard)
    listed = listed[np.argsort(trials.test[listed], kind="stable")]
    rows = trials.test[listed] // shards

    def listed_scores(_: list[Matrix], speech: FrameBatch, first: int) -> Vector:
        batch = slice(*rows.searchsorted([first, first + len(speech)]))
        return enrolled.score_pairs(speech, rows[batch] - first, trials.model[listed[batch]])

    out.array("trial_places", listed)
    write("test", protocol, features, sides | {"trials": listed_scores})
