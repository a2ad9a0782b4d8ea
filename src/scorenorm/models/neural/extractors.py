"""An ONNX network with its front end, or a user's function: 16 kHz samples in, one vector out."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import kaldi_native_fbank
import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.errors import ScorenormError
from scorenorm.models.neural.frontends import BINS, RATE, WESPEAKER_OUTPUT, Frontend
from scorenorm.store.artifact import Artifact
from scorenorm.store.user_code import blaming, imported

CPU = "CPUExecutionProvider"
# The samples' full scale, and the window.
FILTERBANKS = {"wespeaker": (32768, "hamming"), "3d-speaker": (1, "povey")}


class Extractor(ABC):
    dimension: int | None = None  # known after the first call

    def __call__(self, samples: Vector) -> Vector:
        """The float32 vector of mono samples at 16 kHz with full scale 1."""
        output = self._run(samples)
        vector = output.squeeze()
        if vector.ndim != 1 or not vector.size or self.dimension not in (None, len(vector)):
            before = f", after a vector of length {self.dimension}" if self.dimension else ""
            raise ScorenormError(
                f"the extractor gave an array of shape {output.shape}{before}. It must give one "
                "speaker vector, whose length does not depend on the audio."
            )
        if not np.isfinite(vector).all():
            raise ScorenormError(
                "the extractor gave NaN or infinite values. Check this audio, or remove it."
            )
        self.dimension = len(vector)
        return vector

    @abstractmethod
    def _run(self, samples: Vector) -> Matrix: ...


class Network(Extractor):
    """`model` is the content of an ONNX file that `frontend_of` has accepted."""

    def __init__(
        self, model: bytes, frontend: Frontend, providers: Sequence[str] = (), threads: int = 1
    ) -> None:
        # Read on import. Otherwise onnxruntime reports its use to its maker.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            import onnxruntime
        except ModuleNotFoundError:
            raise ScorenormError(
                "an ONNX model needs onnxruntime. Run `pip install onnxruntime`, or use Python "
                "3.14 or earlier if it has no build for yours."
            ) from None

        available = onnxruntime.get_available_providers()
        if missing := [name for name in providers if name not in available]:
            raise ScorenormError(
                f"onnxruntime has no provider {missing[0]!r} here, only {', '.join(available)}. "
                "For a GPU, install onnxruntime-gpu in its place."
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False  # it would keep a plan for every length of audio
        options.log_severity_level = 4  # errors are raised as well
        try:
            self._session = onnxruntime.InferenceSession(
                model, options, list(providers) or [CPU], enable_fallback=False
            )
        except Exception as error:  # onnxruntime's errors share no other base
            raise ScorenormError(
                f"onnxruntime cannot load the model. Download or export it again. {error}"
            ) from error
        self.model, self.frontend = model, frontend
        self._input = self._session.get_inputs()[0].name
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = WESPEAKER_OUTPUT if WESPEAKER_OUTPUT in outputs else outputs[0]

    @classmethod
    def load(cls, artifact: Artifact, providers: Sequence[str] = ()) -> Self:
        return cls(
            artifact.file("network/model.onnx"), artifact.json("network/frontend"), providers
        )

    def _run(self, samples: Vector) -> Matrix:
        values = samples if self.frontend == "waveform" else filterbank(samples, self.frontend)
        try:
            [output] = self._session.run([self._output], {self._input: values[None]})
            return np.asarray(output, np.float32)
        except Exception as error:
            raise ScorenormError(
                f"the model fails on {len(samples) / RATE:.2f} s of audio. Export it for input of "
                f"any length. {error}"
            ) from error


class Function(Extractor):
    """A user's `function(samples, rate)`, named "module:function"."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self._name, self._function = name, function

    def _run(self, samples: Vector) -> Matrix:
        with blaming(self._name, "extractor"):
            # A copy, since the function may use its buffer again.
            return np.asarray(self._function(samples, RATE)).astype(np.float32)


@contextmanager
def user_function(name: str) -> Iterator[Function]:
    with imported(name, "extractor") as function:
        yield Function(name, function)


def filterbank(samples: Vector, frontend: Frontend) -> Matrix:
    """Kaldi's log mel filterbank as (frames, 80), minus each bin's mean over the frames.

    Kaldi's defaults hold: 25 ms frames every 10 ms, snipped edges, 20 Hz to half the rate.
    """
    full_scale, window = FILTERBANKS[frontend]
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither = 0
    options.frame_opts.window_type = window
    options.mel_opts.num_bins = BINS
    bank = kaldi_native_fbank.OnlineFbank(options)
    bank.accept_waveform(RATE, (samples * full_scale).data)
    frames = np.array([bank.get_frame(index) for index in range(bank.num_frames_ready)])
    return frames - frames.mean(axis=0, dtype=np.float64).astype(np.float32)
