"""Train the speaker-independent phone models."""

import numpy as np

from scorenorm.corpora.lexicon import Lexicon
from scorenorm.errors import ScorenormError
from scorenorm.features.store import FeatureStore
from scorenorm.models.hmm.sentence import Sentence
from scorenorm.models.hmm.statistics import TranscribedFrames
from scorenorm.models.hmm.train import labelled_path, train_phones
from scorenorm.protocols.prompts import pronounce_all
from scorenorm.protocols.segments import load_segments
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.notes import Note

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
            times = store.hop_seconds * np.arange(len(frames))
            labelled.append(labelled_path(row.phones, row.start + store.window_seconds / 2 + times))
        speech.append(TranscribedFrames(frames, sentence))
    paths = labelled if len(labelled) == len(speech) else None
    train_phones(speech, gaussians, labelled=paths).save(out, "phones")
