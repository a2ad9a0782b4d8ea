"""A network in front of a back end, in a bundle."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import soxr

from scorenorm.arrays import Indices, Matrix
from scorenorm.audio.recording import Audio, Recording
from scorenorm.audio.speech import DETECTORS, Detector
from scorenorm.errors import ScorenormError
from scorenorm.models.neural.clips import embed_recording
from scorenorm.models.neural.detectors import load_detector, save_detector
from scorenorm.models.neural.extractors import Network
from scorenorm.models.neural.frontends import RATE
from scorenorm.norms.needs import Need
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.embeddings.scorer import VectorScorer
from scorenorm.systems.scorer import Call, SystemInput
from scorenorm.voices.listener import Listener


@dataclass(frozen=True, eq=False)
class NeuralScorer(VectorScorer):
    """Takes audio files, and also vectors that the same model has made."""

    hears_audio: ClassVar[bool] = True

    network: Network = field(kw_only=True)
    detector: Detector = field(kw_only=True)
    rate: int = field(kw_only=True)  # the benchmark's audio had no more bandwidth than this allows

    @classmethod
    def of_run(
        cls,
        parts: dict[str, Any],
        settings: dict[str, Any],
        needs: Collection[Need],
        tests: Indices,
    ) -> Self:
        if function := settings["extractor"]:
            raise ScorenormError(
                f"the system's extractor is the function `{function}`, and a bundle holds no code. "
                "Export the model to ONNX; or store its vectors with `scorenorm embed`, and bundle "
                "an `embeddings` system."
            )
        scorer = VectorScorer.of_run(parts, settings, needs, tests)
        rate = min(parts["raw"].json("rate"), RATE)
        stored, network = parts.get("detector"), Network.load(parts["network"])
        detector = load_detector(stored) if stored else DETECTORS[settings.get("speech", "auto")]
        return cls(**vars(scorer), network=network, detector=detector, rate=rate)

    @classmethod
    def load(cls, artifact: Artifact, needs: Collection[Need]) -> Self:
        scorer = VectorScorer.load(artifact, needs)
        network, detector = Network.load(artifact), load_detector(artifact)
        return cls(**vars(scorer), network=network, detector=detector, rate=artifact.json("rate"))

    def save(self, out: ArtifactWriter) -> None:
        super().save(out)
        self.network.save(out)
        save_detector(out, self.detector)
        out.json("rate", self.rate)

    def read(self, sample: SystemInput) -> Call:
        if not isinstance(sample, Audio):
            try:
                return super().read(sample)
            except ScorenormError:
                if hasattr(sample, "read") or getattr(sample, "size", 0) >= RATE // 2:
                    raise ScorenormError(
                        "give audio as a path, a file's bytes, or `Recording(samples, rate=...)`."
                    ) from None
                raise
        recording = Recording.of(sample)
        vector, seconds = embed_recording(recording, self.network, self.detector, self.rate)
        return super().read(vector)._replace(seconds=seconds)

    def listener(self) -> Listener:
        def embed(windows: Matrix) -> Matrix:
            wide = windows if self.rate == RATE else soxr.resample(windows.T, self.rate, RATE).T
            return self.network.of_equal(np.ascontiguousarray(wide))

        return Listener(self.rate, self.detector, embed)

    def hearing_all(self) -> Self:
        return replace(self, detector=DETECTORS["all"])
