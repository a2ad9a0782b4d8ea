"""Draw the speakers and tests of an open-set or verification experiment."""

from functools import partial
from typing import Any

from scorenorm.errors import warn
from scorenorm.protocols.draw import DrawSettings, all_pairs, draw_speakers, follow_roles
from scorenorm.protocols.roles import Split, manifest_roles, split_roles
from scorenorm.protocols.segments import load_utterances, save_segments
from scorenorm.protocols.speech import whole, without_copies
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.notes import Note


def draw_protocol(
    out: ArtifactWriter,
    *,
    manifest: Artifact,
    pool: Artifact | None,
    settings: dict[str, Any],
    split: list[Any] | None,
    seed: int,
    repeat: int,
) -> None:
    """`pool`, the first repeat, confines the others when the world has the remaining speakers."""
    # The key leaves transcripts out, so they must not be stored.
    rows = [row._replace(text="", phones=()) for row in load_utterances(manifest)]
    if pool is not None and split is None:
        allowed = set(pool.json("pool"))
        rows = [row for row in rows if row.speaker in allowed]
    wanted = DrawSettings(**settings)
    roles = split_roles(Split(*split), rows, ("enrol", "test")) if split else manifest_roles(rows)
    if split or roles.keys() & {"enrol", "test"}:
        draw = partial(follow_roles, roles.get("enrol", []), roles.get("test", []), wanted, seed)
        out.notes += [Note("utterance", p.utterance.id, "no role") for p in roles.get("", [])]
    else:
        outsiders = {row.speaker for row in rows if row.role}
        kept, copies = without_copies([row for row in rows if row.speaker not in outsiders])
        draw = partial(draw_speakers, whole(kept), wanted, seed)
        out.notes += copies
    drawn = draw(repeat)
    if repeat and not split and drawn == draw(0):
        warn(
            "A repeat has the same speakers as the first, so it adds nothing. Set `enrolled` below "
            "the number who can enrol, or remove `repeats`."
        )
    all_pairs(drawn.models, drawn.tests, open_set=wanted.open_set).save(out)
    save_segments(out, "enrol", drawn.models)
    save_segments(out, "test", drawn.tests)
    out.json("pool", drawn.speakers)
    out.notes += drawn.left_out
