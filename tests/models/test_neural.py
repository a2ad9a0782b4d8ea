import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnx
import pytest
import soundfile

from scorenorm.audio.recording import Recording
from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.models.neural.clips import Clip, embed_clips
from scorenorm.models.neural.extractors import Function, Network, filterbank
from scorenorm.models.neural.frontends import frontend_of
from scorenorm.models.neural.source import DEFAULT_MODEL

from memory import peak_bytes
from networks import WEIGHTS, filterbank_model, save_model, waveform_model

pytestmark = pytest.mark.skipif(not find_spec("onnxruntime"), reason="no build for this Python")

NOISE = np.random.default_rng(0).normal(0, 0.1, 16000).astype(np.float32)


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def network(path, **options):
    return Network(Path(path).read_bytes(), frontend_of(path), **options)


def embedding_of(path, extract):
    [(_, embedding)] = embed_clips([Clip.of_recording(Recording(path))], extract)
    return embedding


def filterbank_by_hand(samples, window):
    """After Kaldi's feature-window.cc and mel-computations.cc."""
    frames = np.lib.stride_tricks.sliding_window_view(samples.astype(float), 400)[::160]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames = frames - 0.97 * np.hstack([frames[:, :1], frames[:, :-1]])
    power = np.abs(np.fft.rfft(frames * window, 512)) ** 2
    mels = 1127 * np.log1p(np.fft.rfftfreq(512, 1 / 16000) / 700)
    edges = np.linspace(1127 * np.log1p(20 / 700), mels[-1], 82)
    filters = np.array([np.interp(mels, edges[n : n + 3], [0, 1, 0]) for n in range(80)])
    energies = np.log(np.maximum(power @ filters.T, np.finfo(np.float32).eps))
    return energies - energies.mean(axis=0)


@pytest.mark.parametrize("level", [1, 1e-3])  # the floor under quiet audio shows the scale
@pytest.mark.parametrize(
    ("frontend", "scale", "window"),
    [("wespeaker", 32768, np.hamming(400)), ("3d-speaker", 1, np.hanning(400) ** 0.85)],
)
def test_the_filterbank_is_kaldis(frontend, scale, window, level):
    expected = filterbank_by_hand(NOISE * level * scale, window)
    assert filterbank(NOISE * level, frontend) == pytest.approx(expected, abs=2e-3)


def test_the_real_model_gives_its_makers_vectors(real_data):
    extract = network(str(real_data / "models/campplus.onnx"))
    for name, expected in np.load(real_data / "models/campplus.expected.npz").items():
        vector = embedding_of(next((real_data / "an4").rglob(f"{name}.*")), extract).vector
        assert vector @ expected / np.linalg.norm(vector) / np.linalg.norm(expected) >= 0.9999
    for samples in (NOISE[:1], NOISE[:399], np.zeros(16000)):
        soundfile.write("odd.wav", samples, 16000)
        assert embedding_of("odd.wav", extract).speechless


def test_a_model_gets_its_own_front_end():
    features = filterbank_by_hand(NOISE * 32768, np.hamming(400))
    expected = (np.abs(features).mean(axis=0) - 2) @ WEIGHTS
    assert network(filterbank_model("a.onnx"))(NOISE) == pytest.approx(expected, abs=1e-3)
    assert list(network(waveform_model("b.onnx"))(NOISE)) == [NOISE.max(), NOISE.min()]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "wespeaker"),
        ({"shape": (1, -1, 80)}, "wespeaker"),
        ({"names": "xy", "framework": "wespeaker"}, "wespeaker"),
        ({"framework": "3D-Speaker"}, "3d-speaker"),
    ],
)
def test_the_front_end_is_recognised(options, expected):
    assert frontend_of(filterbank_model("m.onnx", **options)) == expected


@pytest.mark.parametrize("options", [{"names": "xy"}, {"framework": "nemo"}])
def test_an_unknown_front_end_is_asked_for(options):
    with pytest.raises(ScorenormError, match="Set `frontend`"):
        frontend_of(filterbank_model("m.onnx", **options))
    assert frontend_of("m.onnx", "3d-speaker") == "3d-speaker"


def test_a_front_end_that_contradicts_the_model():
    with pytest.warns(ScorenormWarning, match="looks like a `wespeaker` model"):
        assert frontend_of(filterbank_model("m.onnx"), "3d-speaker") == "3d-speaker"
    with pytest.raises(ScorenormError, match="does not fit the `waveform` front end"):
        frontend_of("m.onnx", "waveform")


@pytest.mark.parametrize(
    ("inputs", "outputs", "message"),
    [
        ({"x": (1, "T", 80), "length": (1,)}, "y", r"takes 'x' \(1, any, 80\), 'length' \(1\)"),
        ({"x": (1, 80, "T")}, "y", r"takes 'x' \(1, 80, any\)"),
        ({"x": (1, 200, 80)}, "y", "of any length"),
        ({"x": (1, 3, 224, 224)}, "y", "extractor: module:function"),
        ({"x": (1, "T")}, "yz", "Export it with one output"),
    ],
)
def test_a_model_of_another_kind_is_refused(inputs, outputs, message):
    nodes = [("Identity", ["x"], name, {}) for name in outputs]
    with pytest.raises(ScorenormError, match=message):
        frontend_of(save_model("m.onnx", nodes, inputs, dict.fromkeys(outputs)))


def test_a_file_that_is_no_model_is_refused():
    whole = Path(filterbank_model("m.onnx")).read_bytes()
    pointer = b"version https://git-lfs.github.com/spec/v1\n"
    for number, content in enumerate([b"", b"PK\3\4", b"8\1", pointer, whole[:900]]):
        Path(f"{number}.onnx").write_bytes(content)
        with pytest.raises(ScorenormError, match="not an ONNX model, or cut off"):
            frontend_of(f"{number}.onnx")
    onnx.save(onnx.load("m.onnx"), "split.onnx", save_as_external_data=True)
    with pytest.raises(ScorenormError, match="weights are in another file"):
        frontend_of("split.onnx")
    with pytest.raises(ScorenormError, match="expects audio at 8000 Hz"):
        frontend_of(filterbank_model("narrow.onnx", sample_rate="8000"))


def test_what_only_onnxruntime_can_tell():
    shapes = {"feats": (1, "T", 80)}, {"embs": None}
    with pytest.raises(ScorenormError, match="cannot load the model"):
        network(save_model("a.onnx", [("Unheard", ["feats"], "embs", {})], *shapes))
    with pytest.raises(ScorenormError, match=r"array of shape \(1, 98, 80\)"):
        network(save_model("b.onnx", [("Identity", ["feats"], "embs", {})], *shapes))(NOISE)
    with pytest.raises(ScorenormError, match="no provider 'AbsentProvider'"):
        network("b.onnx", providers=["AbsentProvider"])


def test_a_faulty_vector_is_refused_with_its_file():
    soundfile.write("a.wav", NOISE, 16000)
    with pytest.raises(ScorenormError, match=r"a\.wav: the extractor gave NaN"):
        embedding_of("a.wav", Function("mine:f", lambda samples, rate: [np.nan, 1]))
    echo = Function("mine:f", lambda samples, rate: samples)
    echo(NOISE[:5000])
    with pytest.raises(ScorenormError, match="after a vector of length 5000"):
        embedding_of("a.wav", echo)


def test_narrow_band_audio_is_upsampled():
    soundfile.write("a.wav", np.sin(2 * np.pi * 440 * np.arange(8000) / 8000) / 2, 8000)
    heard = embedding_of("a.wav", Function("mine:f", lambda samples, rate: samples)).vector
    expected = np.sin(2 * np.pi * 440 * np.arange(16000) / 16000) / 2
    assert heard[200:-200] == pytest.approx(expected[200:-200], abs=1e-3)


def test_an_hour_is_embedded_in_windows_in_bounded_memory():
    with soundfile.SoundFile("hour.wav", "w", 16000, 1, "PCM_U8") as file:
        for minute in range(60):
            file.write(np.tile([minute / 128, 0], 30 * 16000))
    extract = Function("mine:f", lambda samples, rate: [samples.max() * 128, len(samples)])
    found = []
    assert peak_bytes(lambda: found.append(embedding_of("hour.wav", extract))) < 50e6  # of 230 MB
    assert list(found[0].vector) == [30, 60 * 16000]  # minute 0 is silent, and does not count


def test_the_default_model_comes_from_the_hub_once():
    content, requests = Path(filterbank_model("m.onnx")).read_bytes(), []
    repository, _, file = DEFAULT_MODEL.removeprefix("hf:").rpartition("/")

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            if "blocked" in self.path:
                self.send_error(403)
                return
            known = self.path == f"/{repository}/resolve/main/{file}"
            self.send_response(200 if known else 404)
            headers = {"ETag": "e" * 40, "X-Repo-Commit": "c" * 40, "Content-Length": len(content)}
            for name, value in (headers if known else {"X-Error-Code": "EntryNotFound"}).items():
                self.send_header(name, str(value))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(content)

    def check(*models, offline="0"):
        code = (
            "import sys\nfrom scorenorm.pipeline.config.problems import validated\n"
            "from scorenorm.systems.neural.spec import NeuralSystem\n"
            f"for model in {models}:\n"
            "    try: print(validated(NeuralSystem, {'type': 'neural', **model}, ()).frontend)\n"
            "    except ValueError as error: print(error)\n"
            "assert not {'numpy', 'onnxruntime'} & sys.modules.keys()"
        )
        others = {name: os.environ[name] for name in os.environ if not name.startswith("HF_")}
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_OFFLINE": offline}
        hub |= {"HF_HOME": "home", "HF_HUB_DISABLE_TELEMETRY": "1", "no_proxy": "127.0.0.1"}
        command = [sys.executable, "-c", code]
        return subprocess.check_output(command, env=others | hub, text=True).splitlines()

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        assert "give its path as the model" in check({}, offline="1")[0]
        found, absent, malformed = check({}, {"model": "hf:a/b/c.onnx"}, {"model": "hf:a/b"})
        assert found == "wespeaker"
        assert "the hub has no such file" in absent
        assert "write `hf:OWNER/REPO/FILE`" in malformed
        assert "refused the download (HTTP 403)" in check({"model": "hf:a/blocked/c.onnx"})[0]
        requests.clear()
        assert (check({}), requests) == (["wespeaker"], [])
        server.shutdown()
