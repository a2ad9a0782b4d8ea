import json
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import soundfile

from scorenorm.audio import recording
from scorenorm.audio.degradations import degrade
from scorenorm.backends.base import load_backend
from scorenorm.backends.embedded import load_raw
from scorenorm.errors import ScorenormError
from scorenorm.pipeline.config.check import check_config
from scorenorm.pipeline.plan.workflow import plan_workflow
from scorenorm.pipeline.workflow.runner import run_with_inputs
from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.seeds import derive_seed

from networks import filterbank_model, recording_function, spectrum
from running import read_rows, run_config
from voices import write_speakers

OWN = {"type": "neural", "extractor": "toolkit:embed", "speech": "all"}


@pytest.fixture(autouse=True)
def heard(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_speakers(8)
    return recording_function()


def audio(name):
    return soundfile.read(f"speech/{name}.wav", dtype="float32")[0]


def experiment(system=OWN, **keys):
    return {"task": "verification", "corpus": "c", "systems": {"net": system}} | keys


def config(corpus=(), **experiments):
    corpora = {"c": {"format": "folders", "path": "speech", **dict(corpus)}}
    return {"corpora": corpora, "experiments": experiments}


def cosine(left, right):
    return left @ right / np.linalg.norm(left) / np.linalg.norm(right)


def scores_by_ids(given):
    [raw] = run_config(given, until="gather")
    [run] = plan_workflow(check_config(given)).scores
    [protocol] = [a for a in run_config(given, until="protocol") if a.path.match(run["protocol"])]
    trials, decisions = Trials.load(protocol), load_raw(raw).decisions
    columns = zip(decisions.model, decisions.test, decisions.score, strict=True)
    return {(trials.models.ids[m], trials.tests.ids[t]): s for m, t, s in columns}, raw, protocol


def jobs_of(given, rule):
    return [
        job.key for job in plan_workflow(check_config(given)).plan.jobs.values() if job.rule == rule
    ]


def test_a_model_is_the_mean_of_its_utterances_and_a_test_is_its_joined_audio():
    protocol = {"enrol_seconds": 2.5, "segment_seconds": 1.5}
    scores, *_ = scores_by_ids(config(e=experiment(protocol=protocol)))
    remainder = np.concatenate([audio("s0/a/1"), audio("s0/a/2")[:8000]])
    model = spectrum(audio("s0/a/0")) + spectrum(remainder)
    test = spectrum(np.concatenate([audio("s1/b/0"), audio("s1/b/1")[:8000]]))
    assert len(scores) == 64
    assert scores["s0", "s1/b/0.wav@0.00"] == pytest.approx(cosine(model, test), abs=1e-5)


def test_a_trial_list_embeds_only_what_it_names(heard):
    Path("trials").write_text("1 s0/a/0.wav s0/b/1.wav\n0 s0/a/0.wav s1/b/0.wav\n")
    scores, *_ = scores_by_ids(config(e=experiment(trials="trials")))
    expected = cosine(spectrum(audio("s0/a/0")), spectrum(audio("s1/b/0")))
    assert scores["s0/a/0.wav", "s1/b/0.wav"] == pytest.approx(expected, abs=1e-5)
    assert len(heard()) == 3


def test_a_gallery_and_probes_name_the_audio():
    Path("gallery").write_text("s0/a/0.wav s0\ns0/a/1.wav s0\ns1/a/0.wav s1\n")
    Path("probes").write_text("s0/b/0.wav s0\ns2/b/0.wav s2\n")
    scores, *_ = scores_by_ids(
        config(e=experiment(task="open_set", gallery="gallery", probes="probes"))
    )
    model = spectrum(audio("s0/a/0")) + spectrum(audio("s0/a/1"))
    assert scores["s0", "s0/b/0.wav"] == pytest.approx(cosine(model, spectrum(audio("s0/b/0"))))


def test_each_clip_is_embedded_once_and_each_file_decoded_once(heard, monkeypatch):
    decoded, decode = Counter(), recording.decode
    monkeypatch.setattr(recording, "decode", lambda p, n: decoded.update([p]) or decode(p, n))
    given = config(
        whole=experiment(),
        cut=experiment(protocol={"segment_seconds": [1, 2]}),
        watch=experiment(task="open_set", repeats=2, protocol={"enrolled": 4}),
    ) | {"shards": 3}
    run_config(given, until="gather")
    assert len(heard()) == len({samples.tobytes() for samples in heard()}) == 40 + 8
    assert len(decoded) == decoded.total() == 40

    before = set(jobs_of(given, "gather"))
    given["experiments"]["again"] = experiment(protocol={"segment_seconds": 1.5})
    run_config(given | {"shards": 2}, until="gather")
    assert len(heard()) == 48 + 8
    assert before < set(jobs_of(given, "gather"))


def test_a_file_edited_after_the_survey_is_refused():
    plan = plan_workflow(check_config(config(e=experiment()))).plan
    jobs = list(plan.jobs.values())
    run_with_inputs(plan, next(job for job in jobs if job.rule == "protocol"))
    soundfile.write("speech/s0/b/0.wav", -audio("s0/b/0"), 16000)
    with pytest.raises(ScorenormError, match=r"b/0\.wav changed during the run"):
        [run_with_inputs(plan, job) for job in jobs if job.rule == "embed"]


def test_an_earlier_configs_damaged_vectors_are_embedded_again(heard):
    [shard] = run_config(config(e=experiment()) | {"shards": 1}, until="embed")
    with zipfile.ZipFile(shard.path) as whole:
        members = {name: whole.read(name) for name in whole.namelist() if "vectors" not in name}
    with zipfile.ZipFile(shard.path, "w") as damaged:
        for name, content in members.items():
            damaged.writestr(name, content)
    run_config(config(e=experiment()) | {"shards": 2}, until="embed")
    assert len(heard()) == 80


def test_the_report_offers_no_bundle_of_a_function():
    systems = {"net": {"type": "neural", "model": filterbank_model("m.onnx")}, "own": OWN}
    plan = plan_workflow(check_config(config(e=experiment(systems=systems)))).plan
    [outline] = next(j for j in plan.jobs.values() if j.rule == "report").params["experiments"]
    assert [run["bundles"] for run in outline["runs"]] == [True, False]


def test_an_edited_function_embeds_again(heard):
    given = config(e=experiment())
    run_config(given, until="gather")
    Path("toolkit.py").write_text(Path("toolkit.py").read_text().replace("return ", "return -"))
    run_config(given, until="gather")
    assert len(heard()) == 80


@pytest.mark.filterwarnings("ignore:.*looks like")
def test_vectors_are_keyed_by_the_models_bytes_and_front_end():
    def keys(model, **more):
        return jobs_of(config(e=experiment({"type": "neural", "model": model, **more})), "embed")

    first = keys(filterbank_model("a.onnx"))
    assert keys(filterbank_model("renamed.onnx"), frontend="wespeaker") == first
    assert keys("a.onnx", frontend="3d-speaker") != first
    assert keys(filterbank_model("a.onnx", scale=2)) != first


def test_degraded_tests_are_cut_from_the_degraded_utterance(heard):
    given = config(
        {"degrade": "telephone+noise_5db"}, e=experiment(protocol={"segment_seconds": 0.5})
    )
    _, _, protocol = scores_by_ids(given)
    row = load_segments(protocol, "test")[0].pieces[0].utterance
    noisy = degrade(audio("s0/b/0"), 16000, "telephone+noise_5db", seed=derive_seed(row.sound))
    assert any(np.array_equal(samples, noisy[8000:]) for samples in heard())


def test_short_silent_and_narrow_band_audio_is_named():
    soundfile.write("speech/s0/a/3.wav", np.zeros(8000), 16000)
    soundfile.write("speech/s1/b/2.wav", audio("s1/b/0")[:100], 16000)
    soundfile.write("speech/s2/b/2.wav", audio("s2/b/0")[:4000], 8000)
    scores, raw, _ = scores_by_ids(config(e=experiment(sample_rate=16000)))
    assert np.isfinite([scores["s0", "s1/b/2.wav"], scores["s0", "s2/b/2.wav"]]).all()
    assert [note.name for note in raw.notes if note.kind == "utterance"] == ["s0/a/3.wav"]
    warnings = "\n".join(note.reason for note in raw.notes)
    assert "too little speech: 's1/b/2.wav'." in warnings
    assert "8000 Hz was upsampled" in warnings
    model = sum(spectrum(audio(f"s0/a/{n}")) for n in range(3))
    assert scores["s0", "s0/b/0.wav"] == pytest.approx(cosine(model, spectrum(audio("s0/b/0"))))


def test_the_experiments_sample_rate_limits_the_band(heard):
    run_config(config(e=experiment(sample_rate=8000)), until="embed")
    power = np.abs(np.fft.rfft(heard()[0] * np.hanning(16000))) ** 2
    assert power[4100:].sum() < 1e-6 * power.sum()


def test_the_world_is_embedded_only_to_train_a_back_end(heard):
    keys = {"world": "c", "protocol": {"enrolled": 3, "cohort_speakers": 2}}
    [raw] = run_config(config(e=experiment(**keys)), until="gather")
    assert (len(heard()), load_raw(raw).cohort.size) == (25, 2)
    [raw] = run_config(config(e=experiment(OWN | {"backend": "wccn"}, **keys)), until="gather")
    world = [spectrum(samples) for samples in heard()[25:]]
    assert len(world) == 15
    assert load_backend(raw).mean == pytest.approx(np.mean(world, axis=0), abs=1e-5)


@pytest.mark.slow
def test_a_network_and_a_gmm_meet_on_the_same_trials():
    network = {"type": "neural", "model": filterbank_model("m.onnx")}
    systems = {"net": network | {"providers": ["CPUExecutionProvider"]}}
    systems["gmm"] = {"type": "gmm", "components": 2}
    given = config(e=experiment(task="open_set", systems=systems, methods=["none"]))
    results = run_config(given, plots=False)
    rows = read_rows(results / "eer.csv")
    assert [(row["system"], row["variant"]) for row in rows] == [("gmm", ""), ("net", "")]
    assert len({run["protocol"] for run in plan_workflow(check_config(given)).scores}) == 1
    assert "wespeaker" in (results / "report.html").read_text("utf-8")


def test_planning_a_known_model_imports_no_numerical_library(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("scorenorm.store.digests.SETTLING_NS", 0)
    filterbank_model("m.onnx")
    given = config(e=experiment({"type": "neural", "model": "m.onnx"}))
    given["corpora"]["c"] = {"format": "synthetic", "layout": "stm", "speakers": 6}
    check_config(given)
    code = (
        "import json, sys\nfrom scorenorm.pipeline.workflow.loading import load\n"
        "load(json.load(sys.stdin), [])\nassert not {'numpy', 'onnxruntime'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], input=json.dumps(given), text=True, check=True)


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ({"model": "absent.onnx"}, "net.model: absent.onnx is not a file"),
        ({"model": "toolkit.py"}, "net.model: .*toolkit.py: .*one whole ONNX file"),
        (OWN | {"model": "m.onnx"}, "net.model: this is for an ONNX model"),
        ({"extractor": "toolkit:embd"}, "extractor `toolkit:embd`: .* Did you mean `embed`"),
        ({"extractor": "toolkit:spectrum"}, r"a function of `\(samples, rate\)`"),
        (OWN | {"backend": "plda"}, "give the experiment a `world`"),
    ],
)
def test_faulty_settings_are_refused_before_any_job(system, message):
    with pytest.raises(ScorenormError, match=message):
        check_config(config(e=experiment({"type": "neural"} | system)))


def test_a_failing_function_is_named_with_its_line_and_the_audio():
    Path("toolkit.py").write_text("def embed(samples, rate):\n    return 1 / 0\n")
    with pytest.raises(ScorenormError, match=r"\.wav: extractor .*toolkit.py, line 2: Zero"):
        run_config(config(e=experiment()), until="embed")
