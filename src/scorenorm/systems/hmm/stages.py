"""The jobs of an HMM system: the phone models, and shards of the speaker models and scores."""

from typing import Any

import numpy as np

from scorenorm.corpora.lexicon import Lexicon
from scorenorm.errors import ScorenormError
from scorenorm.features.store import FeatureStore
from scorenorm.models.hmm.phones import PhoneModels
from scorenorm.models.hmm.sentence import Sentence
from scorenorm.models.hmm.statistics import TranscribedFrames
from scorenorm.models.hmm.train import labelled_path
from scorenorm.norms.phonetic import plain_scores
from scorenorm.norms.texts import KINDS, save_wrong_states, table_of, text_methods
from scorenorm.progress import progress
from scorenorm.protocols.prompts import pronounce_all
from scorenorm.protocols.segments import Segment, load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.protocols.wrong_texts import WrongTexts
from scorenorm.scores import Pairs, trials_by_test
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.notes import Note
from scorenorm.systems.hmm.stored import load_models, save_model
from scorenorm.systems.hmm.system import Hmms, Spoken, phones_of
from scorenorm.systems.shards import pairs_in_shard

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
    pronouncing = Lexicon(lexicon)
    out.json("lexicon", pronouncing.own)
    words = pronounce_all(rows, pronouncing, out.notes, labels=True)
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
    out.json("adaptation", adaptation)
    for number in progress(range(shard, len(segments), shards), "speaker models"):
        save_model(out, number, system.enrol(_spoken(store, segments[number])))


def score(
    out: ArtifactWriter,
    *,
    world: Artifact,
    models: list[Artifact],
    protocol: Artifact,
    features: list[Artifact],
    text_seed: int | None,
    shard: int,
    shards: int,
) -> None:
    """One test at a time, since the state scores of all would fill the memory.

    With a `text_seed`, each test is also aligned with wrong texts.
    """
    system = _load(world, protocol, models[0].json("adaptation"), models)
    store, members = FeatureStore(features), system.members
    trials, tests = Trials.load(protocol), load_segments(protocol, "test")
    own = pairs_in_shard(Pairs(trials.model, trials.test), shard, shards)
    scores = np.empty(len(trials.test))
    wrong = None if text_seed is None else WrongTexts(protocol.json("pronunciations"), text_seed)
    texts = np.full((3 + len(text_methods(members)), len(KINDS), len(scores)), np.nan)
    for test, rows in progress(list(trials_by_test(trials.test))[shard::shards], "aligning tests"):
        [spoken] = _spoken(store, tests[test])
        said = system.pronounce(spoken.text)
        if wrong is None:
            states = system.align(spoken, trials.model[rows])
        else:
            others = wrong.both(spoken.name, said, len(spoken.frames))
            (states, *of_others), fits = system.try_texts(spoken, others, trials.model[rows])
            for kind, fit in enumerate(fits):
                texts[:, kind, rows] = table_of(fit, members)
            if of_others:
                save_wrong_states(out, test, of_others)
        scores[rows] = plain_scores(states, "utterance")[members:]
        states.save(out, test)
        out.json(f"phones/{test}", phones_of(said))
    out.array("test/pairs", scores[own])
    out.json("count", len(tests))
    if wrong:
        out.array("texts", texts[..., own])


def _load(
    world: Artifact, protocol: Artifact, adaptation: dict[str, Any], models: list[Artifact]
) -> Hmms:
    return Hmms(
        PhoneModels.load(world, "phones"),
        adaptation,
        pronounce=protocol.json("pronunciations").__getitem__,
        models=load_models(models),
        members=len(load_segments(protocol, "cohort")),
    )


def _spoken(store: FeatureStore, segment: Segment) -> list[Spoken]:
    hop = store.front_end.hop_seconds
    return [Spoken(row.id, store.utterance(row), row.text, hop) for row, _, _ in segment.pieces]
