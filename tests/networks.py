"""Tiny extractors: ONNX models, and a function that records its calls."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WEIGHTS = np.random.default_rng(0).normal(size=(80, 8)).astype(np.float32)


def save_model(path, nodes, inputs, outputs, weights=(), **metadata):
    """`inputs` and `outputs` map names to shapes."""

    def tensors(shapes):
        return [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in shapes.items()]

    constants = [numpy_helper.from_array(value, name) for name, value in dict(weights).items()]
    nodes = [helper.make_node(kind, reads, [gives], **more) for kind, reads, gives, more in nodes]
    graph = helper.make_graph(nodes, "tiny", tensors(inputs), tensors(outputs), constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, metadata)
    onnx.save(model, str(path))
    return str(path)


def filterbank_model(path, names=("feats", "embs"), shape=("B", "T", 80), scale=1, **metadata):
    """Gives (each bin's mean magnitude - 2) @ WEIGHTS * scale."""
    source, result = names
    nodes = [
        ("Abs", [source], "magnitude", {}),
        ("ReduceMean", ["magnitude"], "mean", {"axes": [1], "keepdims": 0}),
        ("Sub", ["mean", "two"], "centred", {}),
        ("MatMul", ["centred", "weights"], result, {}),
    ]
    weights = {"weights": WEIGHTS * np.float32(scale), "two": np.array(2, np.float32)}
    return save_model(path, nodes, {source: shape}, {result: ("B", 8)}, weights, **metadata)


def waveform_model(path):
    """Gives the greatest and the least sample."""
    nodes = [
        ("ReduceMax", ["audio"], "high", {"axes": [1]}),
        ("ReduceMin", ["audio"], "low", {"axes": [1]}),
        ("Concat", ["high", "low"], "vector", {"axis": 1}),
    ]
    return save_model(path, nodes, {"audio": (1, "samples")}, {"vector": (1, 2)})


def spectrum(samples):
    bands = np.array_split(np.abs(np.fft.rfft(samples.astype(float))) ** 2 / len(samples), 12)
    levels = np.log([band.mean() + 1e-12 for band in bands])
    return levels - levels.mean() + 0.1


def recording_function():
    """Write `toolkit:embed`, which gives `spectrum`. Returns a reader of the samples it heard."""
    Path("heard").mkdir()
    Path("toolkit.py").write_text(
        "import os\nimport numpy as np\nfrom networks import spectrum\n\n"
        "def embed(samples, rate):\n"
        "    assert rate == 16000\n"
        "    np.save(f'heard/{len(os.listdir(\"heard\")):05}.npy', samples)\n"
        "    return spectrum(samples)\n"
    )
    return lambda: [np.load(path) for path in sorted(Path("heard").iterdir())]
