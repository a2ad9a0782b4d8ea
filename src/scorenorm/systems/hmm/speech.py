"""A prompted protocol's utterances, as frames with their sentence models."""

from scorenorm.errors import ScorenormError, warn
from scorenorm.features.store import FeatureStore
from scorenorm.models.hmm.sentence import Sentence
from scorenorm.models.hmm.statistics import TranscribedFrames
from scorenorm.protocols.segments import Segment
from scorenorm.store.artifact import Artifact


class PromptedFrames:
    def __init__(self, protocol: Artifact, features: list[Artifact]) -> None:
        self._store = FeatureStore(features)
        self._words = protocol.json("pronunciations")

    def of(self, segment: Segment) -> list[TranscribedFrames]:
        speech = []
        for row, _, _ in segment.pieces:
            frames, sentence = self._store.utterance(row), Sentence.of(self._words[row.text])
            if len(frames) < sentence.min_frames:
                # Leaving it out here would give this system different trials from the others.
                raise ScorenormError(
                    f"utterance {row.id!r} has {len(frames)} frames, but its text has "
                    f"{sentence.min_frames} states. Lower `features.hop_ms` or `window_ms`."
                )
            if (frames == frames[0]).all():
                warn(
                    f"Utterance {row.id!r} is digital silence, so the scores or the model that "
                    "come from it say nothing about a speaker: remove it."
                )
            speech.append(TranscribedFrames(frames, sentence))
        return speech
