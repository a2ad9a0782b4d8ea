"""The jobs of an HMM system: the phone models, and shards of the speaker models and scores."""

from typing import Any

import numpy as np

from scorenorm.corpora.lexicon import Lexicon
from scorenorm.errors import ScorenormError
from scorenorm.features.store import FeatureStore
from scorenorm.models.hmm.adapt import Stored
from scorenorm.models.hmm.phones import PhoneModels
from scorenorm.models.hmm.sentence import Sentence
from scorenorm.models.hmm.statistics import TranscribedFrames
from scorenorm.models.hmm.train import labelled_path
from scorenorm.progress import progress
from scorenorm.protocols.prompts import pronounce_all
from scorenorm.protocols.segments import Segment, load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.scores import Pairs, trials_by_test
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.notes import Note
from scorenorm.systems.hmm.system import Hmms, Spoken
from scorenorm.systems.shards import Sharded, pairs_in_shard

MAX_HOURS = 15  # all frames are held in memory


def train_world(
    out: ArtifactWriter,
    *,
    world: Artifact,
    features: list[Artifact],
    gaussians: int,
    lexicon: str | None,
) -> None:
    """An utterance is used whole even if the world holds only a part: its text is not timed."""
    pieces = (piece for segment in load_segments(world, "world") for piece in segment.pieces)
    rows = list({piece.utterance.id: piece.utterance for piece in pieces}.values())
    words = pronounce_all(rows, Lexicon(lexicon), out.notes, labels=True)
    usable = [row for row in rows if row.id in words]
    if not usable:
        raise ScorenormError(
            f"none of the world's {len(rows):,} utterances has phone labels or a text that the "
            "lexicon can pronounce. Set `world` to a transcribed English corpus."
        )
    if (hours := sum(row.seconds for row in usable) / 3600) > MAX_HOURS:
        raise ScorenormError(
            f"the world has {hours:.1f} hours, and phone models train on at most {MAX_HOURS}. "
            f"Set `protocol.world_hours` to {MAX_HOURS - 1} or less."
        )
    store = FeatureStore(features)
    speech: list[TranscribedFrames] = []
    labelled = []
    for row in usable:
        frames, sentence = store.utterance(row), Sentence.of(words[row.id])
        if len(frames) < sentence.min_frames:
            out.notes.append(Note("utterance", row.id, "it has too few frames for its text"))
            continue
        if row.phones:
            times = store.front_end.hop_seconds * np.arange(len(frames))
            first_centre = row.start + store.front_end.window_seconds / 2
            labelled.append(labelled_path(row.phones, first_centre + times))
        speech.append(TranscribedFrames(frames, sentence))
    paths = labelled if len(labelled) == len(speech) else None
    Hmms.fit(speech, gaussians, labelled=paths).save(out, "phones")


def enrol(
    out: ArtifactWriter,
    *,
    world: Artifact,
    protocol: Artifact,
    features: list[Artifact],
    adaptation: dict[str, Any],
    shard: int,
    shards: int,
) -> None:
    """Models are numbered from 0, the cohort's first."""
    system, store = _load(world, protocol, adaptation, []), FeatureStore(features)
    segments = load_segments(protocol, "cohort") + load_segments(protocol, "enrol")
    out.json("count", len(segments))
    for number in progress(range(shard, len(segments), shards), "speaker models"):
        stored = system.enrol(_spoken(store, segments[number]))
        out.json(f"models/{number}", list(stored))
        for name, values in stored.items():
            out.array(f"models/{number}/{name}", values)


def score(
    out: ArtifactWriter,
    *,
    world: Artifact,
    models: list[Artifact],
    protocol: Artifact,
    features: list[Artifact],
    adaptation: dict[str, Any],
    shard: int,
    shards: int,
) -> None:
    """One test at a time, since the state scores of all would fill the memory."""
    system, store = _load(world, protocol, adaptation, models), FeatureStore(features)
    trials, tests = Trials.load(protocol), load_segments(protocol, "test")
    own = pairs_in_shard(Pairs(trials.model, trials.test), shard, shards)
    scores = np.empty(len(trials.test))
    for test, rows in progress(list(trials_by_test(trials.test))[shard::shards], "aligning tests"):
        pairs = Pairs(trials.model[rows], np.zeros_like(rows))
        raw = system.score(_spoken(store, tests[test]), pairs)
        assert raw.states
        scores[rows] = raw.decisions.score
        raw.states.of_test(0).save(out, test)
        out.json(f"phones/{test}", raw.states.phones[0])
    out.array("test/pairs", scores[own])
    out.json("count", len(tests))


def _load(
    world: Artifact, protocol: Artifact, adaptation: dict[str, Any], models: list[Artifact]
) -> Hmms:
    def model(shard: Artifact, number: int) -> Stored:
        name = f"models/{number}"
        return {part: shard.array(f"{name}/{part}") for part in shard.json(name)}

    return Hmms(
        PhoneModels.load(world, "phones"),
        adaptation,
        pronounce=protocol.json("pronunciations").__getitem__,
        models=Sharded(models, model),
        members=len(load_segments(protocol, "cohort")),
    )


def _spoken(store: FeatureStore, segment: Segment) -> list[Spoken]:
    return [Spoken(row.id, store.utterance(row), row.text) for row, _, _ in segment.pieces]
