"""Train the speaker-independent phone models."""

from collections.abc import Iterator

import numpy as np

from scorenorm.corpora.lexicon import Lexicon, Pronunciation
from scorenorm.corpora.manifest import Utterance
from scorenorm.errors import ScorenormError
from scorenorm.features.store import FeatureStore
from scorenorm.models.hmm.sentence import Sentence
from scorenorm.models.hmm.statistics import Spoken
from scorenorm.models.hmm.train import labelled_path, labelled_words, train_phones
from scorenorm.protocols.prompts import pronounce_all, why_unalignable
from scorenorm.protocols.segments import load_segments
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.notes import Note

MOST_HOURS = 15  # all frames are held in memory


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
    usable = list(_transcribed(rows, Lexicon(lexicon), out.notes))
    if not usable:
        raise ScorenormError(
            f"none of the world's {len(rows):,} utterances has phone labels or a text that the "
            "lexicon can pronounce. Set `world` to a transcribed English corpus."
        )
    if (hours := sum(row.seconds for row, _ in usable) / 3600) > MOST_HOURS:
        raise ScorenormError(
            f"the world has {hours:.1f} hours, and phone models train on at most {MOST_HOURS}. "
            "Set `protocol.world_hours`."
        )
    store = FeatureStore(features)
    speech: list[Spoken] = []
    labelled = []
    for row, words in usable:
        frames, sentence = store.utterance(row), Sentence.of(words)
        if len(frames) < sentence.least_frames:
            out.notes.append(Note("utterance", row.id, "it has too few frames for its text"))
            continue
        if row.phones:
            times = (
                row.start + store.window_seconds / 2 + store.hop_seconds * np.arange(len(frames))
            )
            labelled.append(labelled_path(row.phones, times))
        speech.append(Spoken(frames, sentence))
    paths = labelled if len(labelled) == len(speech) else None
    train_phones(speech, gaussians, labelled=paths).save(out)


def _transcribed(
    rows: list[Utterance], lexicon: Lexicon, notes: list[Note]
) -> Iterator[tuple[Utterance, Pronunciation]]:
    pronounced = pronounce_all((row for row in rows if not row.phones), lexicon, notes)
    for row in rows:
        if row.id in pronounced:
            yield row, pronounced[row.id]
        elif row.phones:
            words = labelled_words(row.phones)
            if reason := why_unalignable(words, row.seconds):
                notes.append(Note("utterance", row.id, reason))
            else:
                yield row, words
