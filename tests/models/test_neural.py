import hashlib
import shutil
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
from scorenorm.audio.speech import DETECTORS
from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.models.neural.clips import Clip, embed_clips
from scorenorm.models.neural.extractors import Function, Network, filterbank
from scorenorm.models.neural.frontends import frontend_of
from scorenorm.models.neural.source import DEFAULT_MODEL, model_file
from scorenorm.store.artifact import Artifact, write_artifact

from memory import peak_bytes
from networks import WEIGHTS, filterbank_model, save_model, waveform_model
from voices import spoken, write

pytestmark = pytest.mark.skipif(not find_spec("onnxruntime"), reason="no build for this Python")

FIRST, SECOND = "1" * 40, "2" * 40
NOISE = np.random.default_rng(0).normal(0, 0.1, 16000).astype(np.float32)


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def network(path, **options):
    return Network(Path(path).read_bytes(), frontend_of(path), **options)


def embedding_of(path, extract, detector=DETECTORS["all"]):
    [(_, embedding)] = embed_clips([Clip.of_recording(Recording(path))], extract, detector)
    return embedding


def filterbank_by_hand(samples, window, subtract_mean=True):
    """After Kaldi's feature-window.cc and mel-computations.cc."""
    frames = np.lib.stride_tricks.sliding_window_view(samples.astype(float), 400)[::160]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames = frames - 0.97 * np.hstack([frames[:, :1], frames[:, :-1]])
    power = np.abs(np.fft.rfft(frames * window, 512)) ** 2
    mels = 1127 * np.log1p(np.fft.rfftfreq(512, 1 / 16000) / 700)
    edges = np.linspace(1127 * np.log1p(20 / 700), mels[-1], 82)
    filters = np.array([np.interp(mels, edges[n : n + 3], [0, 1, 0]) for n in range(80)])
    energies = np.log(np.maximum(power @ filters.T, np.finfo(np.float32).eps))
    return energies - subtract_mean * energies.mean(axis=0)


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
        path = next((real_data / "an4").rglob(f"{name}.*"))
        vector = embedding_of(path, extract, DETECTORS["auto"]).vector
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
        with pytest.raises(ScorenormError, match=r"onnx: .*one whole ONNX file"):
            frontend_of(f"{number}.onnx")
    onnx.save(onnx.load("m.onnx"), "split.onnx", save_as_external_data=True)
    with pytest.raises(ScorenormError, match="holds its own weights"):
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


def test_a_provider_that_does_not_start_is_no_run_on_the_cpu(monkeypatch):
    """As with onnxruntime-gpu without CUDA: the provider is listed, and the session lacks it."""
    providers = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: providers)
    with pytest.warns(UserWarning), pytest.raises(ScorenormError, match="not start 'CUDAExec"):
        network(filterbank_model("m.onnx"), providers=providers)


def test_an_onnxruntime_that_pools_wrongly_is_refused(monkeypatch):
    monkeypatch.setattr("onnxruntime.__version__", "1.28.2")
    with pytest.raises(ScorenormError, match=r"1\.28\.2 .*1\.29 or later"):
        network(filterbank_model("m.onnx"))


@pytest.mark.parametrize(
    ("metadata", "scale", "subtract_mean"),
    [
        ({"normalize_samples": "1", "feature_normalize_type": ""}, 1, False),
        ({"normalize_samples": "0", "feature_normalize_type": ""}, 32768, False),
        ({"normalize_samples": "1", "feature_normalize_type": "global-mean"}, 1, True),
        ({"normalize_samples": "0"}, 32768, True),
    ],
)
def test_a_models_own_scaling_is_followed_and_stored(metadata, scale, subtract_mean):
    quiet = NOISE / 1000  # the floor under quiet audio shows the scale
    features = filterbank_by_hand(quiet * scale, np.hamming(400), subtract_mean)
    expected = pytest.approx((np.abs(features).mean(axis=0) - 2) @ WEIGHTS, abs=1e-2)
    made = network(filterbank_model("m.onnx", **metadata))
    with write_artifact(Path("stored.npz")) as out:
        made.save(out)
    assert made(quiet) == expected
    assert Network.load(Artifact(Path("stored.npz")))(quiet) == expected


def test_an_unknown_feature_normalisation_is_refused():
    with pytest.raises(ScorenormError, match="`feature_normalize_type` is 'per_feature'"):
        frontend_of(filterbank_model("m.onnx", feature_normalize_type="per_feature"), "wespeaker")


def test_a_network_stored_without_a_probe_keeps_the_scaling_that_made_its_vectors():
    with write_artifact(Path("old.npz")) as out:
        model = filterbank_model("m.onnx", feature_normalize_type="")
        out.file("network/model.onnx", Path(model).read_bytes())
        out.json("network/frontend", "wespeaker")
    expected = network(filterbank_model("plain.onnx"))(NOISE)
    assert Network.load(Artifact(Path("old.npz")))(NOISE) == pytest.approx(expected)


def test_a_stored_network_that_computes_otherwise_here_is_refused(monkeypatch):
    with write_artifact(Path("stored.npz")) as out:
        network(filterbank_model("m.onnx")).save(out)
    monkeypatch.setattr(
        "scorenorm.models.neural.extractors.filterbank", lambda *a: filterbank(*a) * 1.1
    )
    with pytest.raises(ScorenormError, match=r"stored\.npz: .*another vector"):
        Network.load(Artifact(Path("stored.npz")))


def test_a_model_is_opened_once_until_its_file_changes():
    def planned():
        code = (
            "import sys; from scorenorm.store import digests; digests.SETTLING_NS = 0\n"
            "from scorenorm.models.neural.frontends import frontend_of\n"
            "print(frontend_of('m.onnx'), 'numpy' in sys.modules)"
        )
        return subprocess.check_output([sys.executable, "-c", code], text=True).strip()

    filterbank_model("m.onnx")
    assert [planned(), planned()] == ["wespeaker True", "wespeaker False"]
    waveform_model("m.onnx")
    assert planned() == "waveform True"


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


def test_a_long_recordings_windows_weigh_as_much_as_they_hold_speech():
    hush = np.zeros(30 * 16000)
    write("a.wav", hush, spoken("ann", 0, 1), hush, spoken("ann", 1, 9))
    lengths = []
    extract = Function(
        "mine:f", lambda samples, rate: lengths.append(len(samples)) or [len(lengths), 0]
    )
    found = embedding_of("a.wav", extract, DETECTORS["auto"])
    assert np.divide(lengths, 16000) == pytest.approx([1.3, 9.2], abs=0.4)
    assert found.vector[0] == pytest.approx(np.average([1, 2], weights=lengths))
    assert found.heard == pytest.approx(sum(lengths) / 16000 / 70)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub on this machine. It serves `files[commit]`, and `branches` name commits."""
    from huggingface_hub import constants

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append(self.path)
            _, _, repository, _, revision, file = self.path.split("/", 5)
            commit = server.branches.get(revision, revision)
            content = server.files.get(commit, b"")
            status, fault = {"gated": (401, "GatedRepo"), "blocked": (403, "")}.get(
                repository, (200, "")
            )
            if not content or "absent" in file:
                status, fault = 404, "EntryNotFound" if content else "RevisionNotFound"
            self.send_response(status)
            headers = {"ETag": commit, "X-Repo-Commit": commit, "Content-Length": len(content)}
            for name, value in (headers if status == 200 else {"X-Error-Code": fault}).items():
                self.send_header(name, str(value))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.branches = [], {"main": FIRST, "v2": SECOND}
        server.files = {FIRST: b"first", SECOND: b"second"}
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        settings = {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template}
        settings |= {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": False}
        settings |= {"HF_HUB_DISABLE_TELEMETRY": True, "HF_HUB_DISABLE_IMPLICIT_TOKEN": True}
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def fetched(model):
    return Path(model_file(model)).read_bytes()


def test_a_hubs_model_keeps_to_the_revision_first_fetched(hub):
    from huggingface_hub import hf_hub_download

    assert fetched("hf:a/b/onnx/m.onnx") == b"first"
    hub.branches["main"] = SECOND
    assert Path(hf_hub_download("a/b", "onnx/m.onnx")).read_bytes() == b"second"  # another tool
    hub.requests.clear()
    assert (fetched("hf:a/b/onnx/m.onnx"), hub.requests) == (b"first", [])
    shutil.rmtree("hub")
    assert fetched("hf:a/b/onnx/m.onnx") == b"first"
    assert fetched("hf:a/b@v2/onnx/m.onnx") == fetched(f"hf:a/b@{SECOND}/onnx/m.onnx") == b"second"


def test_the_default_model_is_pinned_and_checked(hub, monkeypatch):
    hub.files[DEFAULT_MODEL.partition("@")[2][:40]] = b"pinned"
    with pytest.raises(ScorenormError, match="is not the default model"):
        model_file(DEFAULT_MODEL)
    digest = hashlib.sha256(b"pinned").hexdigest()
    monkeypatch.setattr("scorenorm.models.neural.source.DEFAULT_SHA256", digest)
    assert fetched(DEFAULT_MODEL) == b"pinned"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("hf:a/b", "write `hf:OWNER/REPO/FILE`"),
        ("hf:a/b@/m.onnx", "write `hf:OWNER/REPO/FILE`"),
        ("hf:a/b/absent.onnx", "the hub has no such file"),
        ("hf:a/b@v3/m.onnx", "no such file at revision v3"),
        ("hf:a/gated/m.onnx", "gated. Accept its terms"),
        ("hf:a/blocked/m.onnx", r"refused the download \(HTTP 403\)"),
    ],
)
def test_what_the_hub_does_not_give_is_explained(hub, model, message):
    with pytest.raises(ScorenormError, match=message):
        model_file(model)


def test_without_a_network_the_way_out_is_a_file(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ScorenormError, match="give its path as the model"):
        model_file(DEFAULT_MODEL)
