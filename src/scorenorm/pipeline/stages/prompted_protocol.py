"""Draw the text-prompted protocol, and pronounce what it uses."""

from typing import Any

from scorenorm.corpora.lexicon import Lexicon
from scorenorm.errors import ScorenormError
from scorenorm.protocols.prompted import PromptedSettings, draw
from scorenorm.protocols.prompts import pronounce_all
from scorenorm.protocols.segments import load_utterances, save_segments
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.notes import Note


def draw_prompted(
    out: ArtifactWriter,
    *,
    manifest: Artifact,
    pool: Artifact | None,
    settings: dict[str, Any],
    lexicon: str | None,
    seed: int,
    repeat: int,
) -> None:
    """A `pool` lists the speakers that are left when the world comes from this corpus too."""
    listed = load_utterances(manifest)
    rows = [row for row in listed if row.role != "world"]
    words = pronounce_all(rows, Lexicon(lexicon), out.notes)
    if out.notes and not words:
        raise ScorenormError(
            f"none of the {len(rows):,} utterances can be aligned with a text. For "
            f"{out.notes[0].name!r}, {out.notes[0].reason}. The prompted task needs transcripts, "
            "and a `lexicon` for words that CMUdict lacks."
        )
    usable = [row for row in rows if row.id in words]
    for speaker in sorted({row.speaker for row in rows} - {row.speaker for row in usable}):
        out.notes.append(Note("speaker", speaker, "none of the utterances is usable"))

    allowed = None if pool is None else set(pool.json("pool"))
    drawn = draw(
        listed,
        PromptedSettings(**settings),
        out.notes,
        seed=seed,
        repeat=repeat,
        pool=allowed,
        unusable={row.id for row in rows} - words.keys(),
    )
    drawn.trials.save(out)
    for role in ("enrol", "test", "cohort"):
        save_segments(out, role, getattr(drawn, role))
    used = [p.utterance for s in (*drawn.enrol, *drawn.test, *drawn.cohort) for p in s.pieces]
    out.json("pronunciations", {row.text: words[row.id] for row in used})
    # The role `cohort` already keeps a speaker out of the world, and in every repeat's cohort.
    out.json("pool", sorted({row.speaker for row in used if row.role != "cohort"}))
