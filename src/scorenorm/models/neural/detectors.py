"""The speech detector that the key `speech` names: built in, none, or Silero's ONNX model."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scorenorm.audio.blocks import Samples, Span
from scorenorm.audio.speech import DETECTORS, Detector, in_blocks, resampled, runs
from scorenorm.errors import ScorenormError
from scorenorm.models.neural.frontends import RATE
from scorenorm.models.neural.runtime import open_session
from scorenorm.models.neural.source import model_file
from scorenorm.store.artifact import Artifact, ArtifactWriter

_MODEL, _NAME = "speech/model.onnx", "speech/detector"


class SileroDetector(Detector):
    """Silero VAD 5 or later, with its makers' thresholds. `model` is its ONNX file's content."""

    CONTEXT, STEP = 64, 512  # samples
    STARTS, ENDS = 0.5, 0.35  # probabilities
    # In seconds: a shorter silence does not end speech, and shorter speech does not count.
    SHORTEST_SILENCE, SHORTEST_SPEECH = 0.1, 0.25

    def __init__(self, model: bytes) -> None:
        self.model, self._session = model, open_session(model)

    def _find(self, blocks: Iterator[Samples], rate: int) -> list[Span]:
        speaking = bytearray()
        for probability in self._probabilities(resampled(blocks, rate, RATE)):
            speaking.append(probability >= (self.ENDS if speaking[-1:] == b"\1" else self.STARTS))
        found: list[Span] = []
        for start, end in runs(np.frombuffer(speaking, bool), self.STEP / RATE):
            joins = found and start - found[-1].end < self.SHORTEST_SILENCE
            found.append(Span(found.pop().start if joins else start, end))
        return [span for span in found if span.end - span.start >= self.SHORTEST_SPEECH]

    def _probabilities(self, blocks: Iterator[Samples]) -> Iterator[float]:
        window = np.zeros(self.CONTEXT + self.STEP, np.float32)
        state, rate = np.zeros((2, 1, 128), np.float32), np.array(RATE, np.int64)
        for step in in_blocks(blocks, self.STEP):
            rest = np.zeros(self.STEP - len(step), np.float32)
            window = np.concatenate([window[-self.CONTEXT :], step, rest])
            try:
                given = {"input": window[None], "state": state, "sr": rate}
                probability, state = self._session.run(None, given)
            except Exception as error:  # onnxruntime's errors share no other base
                raise ScorenormError(
                    f"the model of `speech` fails. Use Silero VAD 5 or later, or `auto`. {error}"
                ) from error
            yield probability.item()


def open_detector(speech: str) -> Detector:
    """`speech` is "auto", "all", or Silero's model as a file or a hub's name."""
    return DETECTORS.get(speech) or SileroDetector(Path(model_file(speech)).read_bytes())


def save_detector(out: ArtifactWriter, detector: Detector) -> None:
    if isinstance(detector, SileroDetector):
        out.file(_MODEL, detector.model)
    else:
        out.json(_NAME, next(name for name, each in DETECTORS.items() if each is detector))


def load_detector(artifact: Artifact) -> Detector:
    """A bundle of version 0.1.0 names none, and gets the built-in one."""
    if _MODEL in artifact:
        return SileroDetector(artifact.file(_MODEL))
    return DETECTORS[artifact.json(_NAME) if _NAME in artifact else "auto"]
