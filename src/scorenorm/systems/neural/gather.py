"""Hand the stored vectors to the back ends: to train on the world's, and to score a protocol's."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from scorenorm.errors import ScorenormError
from scorenorm.models.neural.clips import SPEECHLESS, Clip, warn_of_narrow_band
from scorenorm.protocols.heard import Heard
from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Side, Trials
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.notes import Note
from scorenorm.systems.embeddings.gather import store_scores
from scorenorm.systems.embeddings.groups import VectorSet
from scorenorm.systems.embeddings.training import BackendSettings, make_backend
from scorenorm.systems.neural.embed import DIFFERENT_LENGTHS, stored_embeddings
from scorenorm.systems.neural.speech import clips_of
from scorenorm.systems.speechless import name_speechless


class _Role(NamedTuple):
    """Both are by segment."""

    vector_ids: dict[str, list[str]]
    heard: dict[str, float]  # the share of its audio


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
    found, roles = _vectors_of(out, sources, vectors, rate)
    trials = Trials.load(protocol)
    models = replace(trials.models, utterances=roles["enrol"].vector_ids)
    tests = replace(trials.tests, utterances=roles["test"].vector_ids)
    heard = Heard(
        np.array([roles["enrol"].heard[name] for name in models.ids]),
        np.array([roles["test"].heard[name] for name in tests.ids]),
    )
    name_speechless(trials, heard, "speech: all")
    members = None
    if set_aside:
        # The protocol keeps these speakers apart, but two corpora may name theirs alike.
        taken = {*models.ids, *models.speakers, *tests.ids, *tests.speakers}
        ids = roles["cohort"].vector_ids
        own = {name + " (world)" * (name in taken): each for name, each in ids.items()}
        speaking = [each for each in load_segments(set_aside, "cohort") if each.id in ids]
        members = replace(Side.of(speaking), ids=list(own), utterances=own)
    trials = replace(trials, models=models, tests=tests)
    store_scores(out, found, trials, members, heard=heard, **common)
    out.json("rate", rate)


def train_on_world(
    out: ArtifactWriter,
    *,
    world: Artifact,
    vectors: list[Artifact],
    rate: int,
    settings: dict[str, Any],
) -> None:
    found, roles = _vectors_of(out, {"world": world}, vectors, rate)
    ids, segments = roles["world"].vector_ids, load_segments(world, "world")
    speakers = {name: each.speaker for each in segments for name in ids.get(each.id, ())}
    chosen = replace(found.only(list(speakers)), name="the world's vectors")
    make_backend(BackendSettings(**settings), (chosen, list(speakers.values()))).save(out)


def _vectors_of(
    out: ArtifactWriter, sources: dict[str, Artifact], shards: list[Artifact], rate: int
) -> tuple[VectorSet, dict[str, _Role]]:
    """The vectors of each role's segments. Speechless clips are left out.

    Only a model or test that has no other keeps one, to hold its place in the trials.
    """
    clips = {
        (role, segment.id): {clip.key: clip for clip in clips_of(segment, role, rate)}
        for role, source in sources.items()
        for segment in load_segments(source, role)
    }
    stored = stored_embeddings(shards, {key for own in clips.values() for key in own})
    used: dict[str, tuple[str, Clip]] = {}
    roles = {role: _Role({}, {}) for role in sources}
    for (role, segment), own in clips.items():
        heard, evaluated = [key for key in own if stored[key].heard], role in ("enrol", "test")
        if heard or not evaluated:
            reason = f"not used for its speaker's vector: it holds {SPEECHLESS}"
            out.notes += [
                Note("utterance", own[key].name, reason) for key in own if key not in heard
            ]
        if not heard and not evaluated:
            continue
        seconds = [clip.seconds for clip in own.values()]
        roles[role].heard[segment] = np.average([stored[key].heard for key in own], weights=seconds)
        ids = roles[role].vector_ids[segment] = []
        for key in heard or own:
            # An evaluated utterance keeps its id, which the checks for leaks look for. The world
            # may be another corpus, with the same ids for other speech.
            name = own[key].name
            if not evaluated or (name in used and used[name][0] != key):
                name += f" #{key[:8]}"
            ids.append(name)
            used[name] = key, own[key]
    if empty := [role for role, each in roles.items() if not each.heard]:
        raise ScorenormError(
            f"none of the {empty[0]}'s audio holds speech. Listen to it, and check the channel. To "
            "use sound that is not speech, set `speech: all`."
        )
    warn_of_narrow_band(clip for _, clip in used.values())
    rows = [stored[key].vector for key, _ in used.values()]
    if len(set(map(len, rows))) > 1:
        raise ScorenormError(DIFFERENT_LENGTHS)
    return VectorSet("the extractor's vectors", list(used), np.array(rows)), roles
