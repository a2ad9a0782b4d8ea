"""The jobs of a GMM system: the world and the detectors, and shards of the models and scores."""

import os
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from scorenorm.arrays import Matrix
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.features.store import FeatureStore
from scorenorm.progress import progress
from scorenorm.protocols.segments import Segment, load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.scores import Pairs
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.gmm.speech import by_condition, even_sample, hear
from scorenorm.systems.gmm.system import Gmms, load_detectors, load_models, load_world
from scorenorm.systems.shards import pairs_in_shard

DETECTOR_FRAMES_PER_GAUSSIAN = 100  # a rare condition gets a smaller model


def train_world(
    out: ArtifactWriter,
    *,
    segments: Artifact,
    features: list[Artifact],
    gender: str,
    components: int,
    iterations: int,
    max_frames: int,
    seed: int,
    threads: int,
) -> None:
    """Where the world cannot be split by gender, the job for "f" trains it whole."""
    speakers, name = load_segments(segments, "world"), "the world model"
    if components > 1 and {speaker.gender for speaker in speakers} == {"f", "m"}:
        speakers = [speaker for speaker in speakers if speaker.gender == gender]
        components = (components + (gender == "f")) // 2
        name = f"the {'female' if gender == 'f' else 'male'} half of {name}"
    elif gender != "f":
        return
    frames = even_sample(FeatureStore(features), speakers, max_frames)
    granted = int(os.environ.get("OMP_NUM_THREADS", threads))  # Snakemake sets it for each job
    try:
        out.array("model", Gmms.fit(frames, components, iterations, seed, gender, threads=granted))
    except ScorenormError as error:
        raise ScorenormError(f"{name}: {error} The setting is `world_components`.") from None


def train_detectors(
    out: ArtifactWriter,
    *,
    segments: Artifact,
    features: list[Artifact],
    components: int,
    iterations: int,
    max_frames: int,
    seed: int,
    role: str = "world",
) -> None:
    store, names = FeatureStore(features), list[str]()
    for name, parts in by_condition(load_segments(segments, role)).items():
        frames = even_sample(store, parts, min(max_frames, 1000 * components))
        if size := min(components, len(frames) // DETECTOR_FRAMES_PER_GAUSSIAN):
            out.array(f"models/{len(names)}", Gmms.fit(frames, size, iterations, seed, name))
            names.append(name)
    out.json("names", names)


def enrol(
    out: ArtifactWriter,
    *,
    segments: Artifact,
    features: list[Artifact],
    world: list[Artifact],
    role: str,
    settings: dict[str, Any],
    shard: int,
    shards: int,
) -> None:
    """`role` is "enrol" or "cohort"."""
    system, store = Gmms(settings=settings, world=load_world(world)), FeatureStore(features)
    speakers = load_segments(segments, role)
    out.json("count", len(speakers))
    for index in progress(range(shard, len(speakers), shards), "speaker models"):
        name = speakers[index].id
        frames, heard = hear(store.front_end, store.sessions(speakers[index]))
        if not heard:
            warn(
                f"Model {name!r} was made from silence, other sound or a mere instant of speech. "
                "Its scores mean nothing and distort the cohorts that hold it: remove that speaker."
            )
        elif silent := store.silent_utterances(speakers[index]):
            warn(
                f"Model {name!r} has less speech than protocol.csv says: {a_few(silent)} is silent "
                "or is not speech."
            )
        try:
            out.array(f"models/{index}", system.enrol(frames))
        except ScorenormError as error:
            raise ScorenormError(f"model {name!r}: {error} The setting is `components`.") from None


def score(
    out: ArtifactWriter,
    *,
    settings: dict[str, Any],
    cohort_against: list[str],
    shard: int,
    shards: int,
    **parts: Any,
) -> None:
    """Its share of the tests and of the cohort's speech. `parts` are those of a bundle."""
    from scorenorm.tasks.registry import task_of  # slow to import, and the other stages need none

    protocol, detectors = parts["protocol"], load_detectors(parts["detectors"])
    trials, tests = Trials.load(protocol), load_segments(protocol, "test")[shard::shards]
    members = load_segments(parts["cohort"], "cohort") if parts["cohort"] else []
    labels = {*trials.tests.conditions, *(member.condition for member in members)} - {""}
    out.json("conditions", names := list(detectors) or sorted(labels))
    system = Gmms(
        settings=settings | {"condition_names": names},
        world=load_world(parts["world"]),
        models=load_models(parts["models"]),
        members=load_models(parts["cohort_models"]),
        detectors=list(detectors.values()),
        groups_held=2,
    )

    def speech(role: str, segments: list[Segment], features: str) -> Iterator[Matrix]:
        """Once all are read, it stores how much of each was heard."""
        store, shares = FeatureStore(parts[features]), []
        for segment in progress(segments, f"{role} segments"):
            frames, heard = hear(store.front_end, store.sessions(segment))
            shares.append(heard)
            yield frames
        out.array(f"{role}/heard", shares)

    def save(
        system: Gmms, role: str, segments: list[Segment], features: str, pairs: Pairs | None
    ) -> None:
        frames = speech(role, segments, features)
        scores, decisions = system.score_segments(frames, [s.condition for s in segments], pairs)
        out.array(f"{role}/pairs", decisions.score)
        for name, values in scores._asdict().items():
            out.array(f"{role}/{name}", values)

    if members and cohort_against:
        scorer = system if "members" in cohort_against else replace(system, members=())
        save(scorer, "cohort", members[shard::shards], "cohort_features", None)
    enrolments = speech("enrol", load_segments(protocol, "enrol")[shard::shards], "features")
    if pairs := task_of(trials).pairs(trials):
        deque(enrolments, maxlen=0)
        own = pairs_in_shard(pairs, shard, shards)
        pairs = Pairs(pairs.model[own], pairs.test[own] // shards)
    else:
        out.array("enrolments", system.score_models(enrolments))
    save(system, "test", tests, "features", pairs)
