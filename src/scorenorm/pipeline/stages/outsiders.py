"""Choose the speech of the world model and of the set-aside cohort."""

from typing import Any

from scorenorm.corpora.overlap import shared_speakers
from scorenorm.protocols.roles import Split, manifest_roles, split_roles
from scorenorm.protocols.segments import load_segments, load_utterances, save_segments
from scorenorm.protocols.world import BackgroundSpeakers, cohort_segments, set_aside, world_segments
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.notes import Note


def choose_world(
    out: ArtifactWriter, *, speakers: int | None, hours: float | None, **common: Any
) -> None:
    speech = _outsiders(out, **common).world
    segments = world_segments(speech, speakers=speakers, hours=hours, uncut=common["transcripts"])
    save_segments(out, "world", segments)


def choose_cohort(out: ArtifactWriter, *, seconds: float | None, **common: Any) -> None:
    save_segments(out, "cohort", cohort_segments(_outsiders(out, **common).cohort, seconds=seconds))


def _outsiders(
    out: ArtifactWriter,
    *,
    manifest: Artifact,
    evaluation: Artifact,
    same_names: bool,
    transcripts: bool,
    split: list[Any] | None,
    cohort_speakers: int,
    seed: int,
) -> BackgroundSpeakers:
    """`evaluation` is a protocol drawn from the same corpus, or the manifest of another."""
    rows = load_utterances(manifest)
    if not transcripts:
        rows = [row._replace(text="", phones=()) for row in rows]
    if "utterances" in evaluation:
        evaluated = shared_speakers(rows, load_utterances(evaluation), by_name=same_names)
        reason = "kept out of the world: also in the evaluation's corpus"
        out.notes += [Note("speaker", speaker, reason) for speaker in evaluated]
    else:
        segments = load_segments(evaluation, "enrol") + load_segments(evaluation, "test")
        pool = set(evaluation.json("pool") if "pool" in evaluation else ())
        pool |= {segment.speaker for segment in segments}
        if split:  # its later repeats may name other speakers than the first
            given = split_roles(Split(*split)._replace(repeat=None), rows, ("enrol", "test"))
            pool |= {piece.utterance.speaker for pieces in given.values() for piece in pieces}
        inside = [row for row in rows if row.speaker in pool]
        evaluated = shared_speakers(rows, inside, by_name=False)  # each shares their own audio
    roles = split_roles(Split(*split), rows, ("world", "cohort")) if split else {}
    return set_aside(roles or manifest_roles(rows), set(evaluated), cohort_speakers, seed)
