"""Audio to vectors, against bare decoding plus inference, and against sherpa-onnx.

    python benchmarks/extraction.py MODEL.onnx FOLDER [--files 50]

Every contender has its model loaded already, and one thread. The bare one gets its filterbanks for
free. All hear the whole audio: speech.py has the detector's cost.
sherpa-onnx is measured if it is installed, and needs its own metadata in the model.
"""

from measure import best_seconds

# isort: split
import argparse
import os
from importlib.util import find_spec
from pathlib import Path

import soundfile

from scorenorm.audio.recording import Recording, read_audio
from scorenorm.audio.speech import AllAudio
from scorenorm.corpora.files import recordings, walk
from scorenorm.models.neural.clips import Clip, embed_clips
from scorenorm.models.neural.extractors import Network, filterbank
from scorenorm.models.neural.frontends import RATE, frontend_of

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def bare(model, frontend, paths):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    inputs = [read_audio(path, RATE) for path in paths]
    if frontend != "waveform":
        inputs = [filterbank(samples, frontend) for samples in inputs]

    def run():
        for path, values in zip(paths, inputs, strict=True):
            soundfile.read(path, dtype="float32")
            session.run(None, {session.get_inputs()[0].name: values[None]})

    return run


def sherpa(model, paths):
    import sherpa_onnx

    config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=model, num_threads=1)
    extractor = sherpa_onnx.SpeakerEmbeddingExtractor(config)

    def run():
        for path in paths:
            samples, rate = soundfile.read(path, dtype="float32")
            stream = extractor.create_stream()
            stream.accept_waveform(rate, samples)
            stream.input_finished()
            extractor.compute(stream)

    return run


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model")
    parser.add_argument("folder", type=Path, help="of mono files under a minute each")
    parser.add_argument("--files", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    paths = [file.path for file in recordings(walk(given.folder))][: given.files]
    frontend = frontend_of(given.model)
    network = Network(Path(given.model).read_bytes(), frontend)
    ours, floor, *others = best_seconds(
        lambda: list(
            embed_clips([Clip.of_recording(Recording(path)) for path in paths], network, AllAudio())
        ),
        bare(given.model, frontend, paths),
        *([sherpa(given.model, paths)] if find_spec("sherpa_onnx") else []),
        rounds=given.rounds,
    )
    seconds = sum(Clip.of_recording(Recording(path)).seconds for path in paths)
    print("| Measure | Result | Target |\n|---|---|---|")
    print(
        f"| Extraction: time over bare decoding plus inference | {ours / floor:.2f} | at most 1.2 |"
    )
    for theirs in others:
        print(f"| sherpa-onnx: the same | {theirs / floor:.2f} | |")
    print(f"| Extraction: CPU minutes per hour of audio | {60 * ours / seconds:.1f} | |")
