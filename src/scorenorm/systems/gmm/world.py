"""Train GMMs on the world's speech: a gender's half of the world model, and condition detectors."""

from scorenorm.errors import ScorenormError
from scorenorm.features.store import FeatureStore
from scorenorm.models.gmm_training import fit_gmm
from scorenorm.protocols.segments import load_segments
from scorenorm.seeds import derive_seed
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.gmm.speech import by_condition, even_sample
from scorenorm.systems.gmm.storage import packed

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
    try:
        model = fit_gmm(frames, components, iterations=iterations, seed=derive_seed(seed, gender))
    except ScorenormError as error:
        raise ScorenormError(f"{name}: {error} The setting is `world_components`.") from None
    out.array("model", packed(model))


def train_detectors(
    out: ArtifactWriter,
    *,
    segments: Artifact,
    features: list[Artifact],
    components: int,
    iterations: int,
    max_frames: int,
    seed: int,
) -> None:
    store, names = FeatureStore(features), list[str]()
    for name, parts in by_condition(load_segments(segments, "world")).items():
        frames = even_sample(store, parts, min(max_frames, 1000 * components))
        if size := min(components, len(frames) // DETECTOR_FRAMES_PER_GAUSSIAN):
            model = fit_gmm(frames, size, iterations=iterations, seed=derive_seed(seed, name))
            out.array(f"models/{len(names)}", packed(model))
            names.append(name)
    out.json("names", names)
