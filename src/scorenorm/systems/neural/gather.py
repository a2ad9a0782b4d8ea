"""Hand the stored vectors to the back ends: to train on the world's, and to score a protocol's."""

from dataclasses import replace
from typing import Any

import numpy as np

from scorenorm.errors import ScorenormError
from scorenorm.models.neural.clips import (
    SPEECHLESS,
    Clip,
    warn_of_narrow_band,
    warn_of_speechless,
)
from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Side, Trials
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.notes import Note
from scorenorm.systems.embeddings.gather import store_scores
from scorenorm.systems.embeddings.groups import VectorSet
from scorenorm.systems.embeddings.training import BackendSettings, make_backend
from scorenorm.systems.neural.embed import DIFFERENT_LENGTHS, stored_embeddings
from scorenorm.systems.neural.speech import clips_of

VectorIds = dict[str, list[str]]  # by segment


def score_speech(
    out: ArtifactWriter,
    *,
    protocol: Artifact,
    set_aside: Artifact | None,
    vectors: list[Artifact],
    rate: int,
    **common: Any,
) -> None:
    sources = {"enrol": protocol, "test": protocol} | ({"cohort": set_aside} if set_aside else {})
    found, ids = _vectors_of(out, sources, vectors, rate)
    trials = Trials.load(protocol)
    models = replace(trials.models, utterances=ids["enrol"])
    tests = replace(trials.tests, utterances=ids["test"])
    members = None
    if set_aside:
        # The protocol keeps these speakers apart, but two corpora may name theirs alike.
        taken = {*models.ids, *models.speakers, *tests.ids, *tests.speakers}
        own = {name + " (world)" * (name in taken): each for name, each in ids["cohort"].items()}
        members = replace(
            Side.of(load_segments(set_aside, "cohort")), ids=list(own), utterances=own
        )
    store_scores(out, found, replace(trials, models=models, tests=tests), members, **common)
    out.json("rate", rate)


def train_on_world(
    out: ArtifactWriter,
    *,
    world: Artifact,
    vectors: list[Artifact],
    rate: int,
    settings: dict[str, Any],
) -> None:
    found, ids = _vectors_of(out, {"world": world}, vectors, rate)
    speakers = {name: speaker for speaker, names in ids["world"].items() for name in names}
    chosen = replace(found.only(list(speakers)), name="the world's vectors")
    make_backend(BackendSettings(**settings), (chosen, list(speakers.values()))).save(out)


def _vectors_of(
    out: ArtifactWriter, sources: dict[str, Artifact], shards: list[Artifact], rate: int
) -> tuple[VectorSet, dict[str, VectorIds]]:
    """The vectors of each role's segments. A speechless clip counts only if there is no other."""
    clips = {
        (role, segment.id): {clip.key: clip for clip in clips_of(segment, role, rate)}
        for role, source in sources.items()
        for segment in load_segments(source, role)
    }
    stored = stored_embeddings(shards, {key for own in clips.values() for key in own})
    used: dict[str, tuple[str, Clip]] = {}
    ids: dict[str, VectorIds] = {role: {} for role in sources}
    speechless = []
    for (role, segment), own in clips.items():
        if heard := [key for key in own if not stored[key].speechless]:
            reason = f"not used for its speaker's vector: {SPEECHLESS}"
            out.notes += [
                Note("utterance", own[key].name, reason) for key in own if key not in heard
            ]
        else:
            speechless.append(segment)
        ids[role][segment] = []
        for key in heard or own:
            # An evaluated utterance keeps its id, which the checks for leaks look for. The world
            # may be another corpus, with the same ids for other speech.
            name = own[key].name
            if role not in ("enrol", "test") or (name in used and used[name][0] != key):
                name += f" #{key[:8]}"
            ids[role][segment].append(name)
            used[name] = key, own[key]
    warn_of_speechless(dict.fromkeys(speechless))
    warn_of_narrow_band(clip for _, clip in used.values())
    rows = [stored[key].vector for key, _ in used.values()]
    if len(set(map(len, rows))) > 1:
        raise ScorenormError(DIFFERENT_LENGTHS)
    return VectorSet("the extractor's vectors", list(used), np.array(rows)), ids
