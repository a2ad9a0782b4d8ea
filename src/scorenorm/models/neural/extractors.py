"""An ONNX network with its front end, or a user's function: 16 kHz samples in, one vector out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

import kaldi_native_fbank
import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.errors import ScorenormError
from scorenorm.models.neural.frontends import (
    BINS,
    RATE,
    SCALINGS,
    WESPEAKER_OUTPUT,
    Frontend,
    Scaling,
    scaling_of,
)
from scorenorm.models.neural.runtime import open_session
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.user_code import blaming, imported

WINDOWS = {"wespeaker": "hamming", "3d-speaker": "povey"}
# Not a round number of frames, so that a network's last pooling window is incomplete.
PROBE_SECONDS = 2.3
# How far the probe's vector may move, as a share of its length. This is a cosine of 0.9998.
PROBE_TOLERANCE = 0.02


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
        self._session = open_session(model, providers, threads)
        self.model, self.frontend = model, frontend
        self.scaling = scaling_of(frontend, self._session.get_modelmeta().custom_metadata_map)
        self._probe: tuple[Vector, Vector] | None = None
        self._input = self._session.get_inputs()[0].name
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = WESPEAKER_OUTPUT if WESPEAKER_OUTPUT in outputs else outputs[0]

    @classmethod
    def load(cls, artifact: Artifact, providers: Sequence[str] = ()) -> Self:
        """Refuses to give other vectors here than the network gave where it was saved."""
        frontend = artifact.json("network/frontend")
        network = cls(artifact.file("network/model.onnx"), frontend, providers)
        if "network/probe" not in artifact:  # saved by 0.1.0, which read no scaling from the model
            network.scaling = SCALINGS[frontend]
            return network
        network.scaling = Scaling(*artifact.json("network/scaling"))
        samples, expected = artifact.array("network/probe"), artifact.array("network/probe_vector")
        network._probe = samples, expected
        distance = np.linalg.norm(network(samples.astype(np.float32)) - expected)
        if distance > PROBE_TOLERANCE * np.linalg.norm(expected):
            raise ScorenormError(
                f"{artifact.path}: its model gives another vector for a stored test sound here "
                "than where it was saved, so its scores would be wrong. Install the versions of "
                "onnxruntime and kaldi-native-fbank that it was made with, or make it again."
            )
        return network

    def save(self, out: ArtifactWriter) -> None:
        """With a test sound and its vector, which `load` checks."""
        if self._probe is None:
            samples = _probe_sound()
            self._probe = samples, self(samples.astype(np.float32))
        out.file("network/model.onnx", self.model)
        out.json("network/frontend", self.frontend)
        out.json("network/scaling", self.scaling)
        out.array("network/probe", self._probe[0])
        out.array("network/probe_vector", self._probe[1])

    def of_equal(self, windows: Matrix) -> Matrix:
        """A vector for each row of samples: in one batch, which is quicker, if the model can."""
        values = np.array(list(map(self._values, windows)))
        with suppress(Exception):  # onnxruntime's errors share no other base
            [output] = self._session.run([self._output], {self._input: values})
            if len(output) == len(windows) and np.isfinite(output).all():
                return np.asarray(output, np.float32).reshape(len(windows), -1)
        return np.array(list(map(self, windows)))

    def _values(self, samples: Vector) -> Matrix:
        if self.frontend == "waveform":
            return samples * self.scaling.full_scale
        return filterbank(samples, self.frontend, self.scaling)

    def _run(self, samples: Vector) -> Matrix:
        values = self._values(samples)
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


def filterbank(samples: Vector, frontend: Frontend, scaling: Scaling | None = None) -> Matrix:
    """Kaldi's log mel filterbank as (frames, 80), by default minus each bin's mean.

    Kaldi's defaults hold: 25 ms frames every 10 ms, snipped edges, 20 Hz to half the rate.
    """
    full_scale, subtracts_mean = scaling or SCALINGS[frontend]
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither = 0
    options.frame_opts.window_type = WINDOWS[frontend]
    options.mel_opts.num_bins = BINS
    bank = kaldi_native_fbank.OnlineFbank(options)
    bank.accept_waveform(RATE, (samples * full_scale).data)
    frames = np.array([bank.get_frame(index) for index in range(bank.num_frames_ready)])
    return frames - subtracts_mean * frames.mean(axis=0, dtype=np.float64).astype(np.float32)


def _probe_sound() -> Vector:
    """Syllables of a buzz whose pitch glides, over faint noise."""
    time = np.arange(round(PROBE_SECONDS * RATE)) / RATE
    buzz = (120 * time + 15 * time**2) % 1 - 0.5
    noise = np.random.default_rng(0).normal(0, 0.002, len(time))
    return (0.4 * buzz * np.sin(2 * np.pi * 2 * time) ** 4 + noise).astype(np.float16)
