"""The benchmark and its bundles hear the same speech, and calls without any earn nothing."""

import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from scorenorm import Recogniser, Recording, ScorenormError
from scorenorm.calibration.inputs import FusionInput
from scorenorm.evaluation.fusion_inputs import stored_evidence
from scorenorm.evaluation.score_lines import score_lines
from scorenorm.evaluation.stored_results import find_run
from scorenorm.pipeline.config.check import check_config
from scorenorm.recogniser.build import build_bundle
from scorenorm.recogniser.file import load_bundle
from scorenorm.scores import MISIDENTIFIED, NONTARGET, TARGET, UNSCORED, RawScores

from networks import filterbank_model
from running import plan_config, read_rows, run_config
from voices import RATE, hiss, ringing, spoken, tune, write

pytestmark = [
    pytest.mark.filterwarnings("ignore::scorenorm.ScorenormWarning"),
    pytest.mark.skipif(not find_spec("onnxruntime"), reason="no build for this Python"),
]
SYSTEMS = {
    "net": {"type": "neural", "model": "m.onnx"},
    "gmm": {"type": "gmm", "components": 2, "world_components": 4},
}
SPEAKERS, ENROLLED = 16, 8


def config(**experiments):
    shared = {"corpus": "c", "bootstrap_draws": 0, "methods": ["none"], "systems": SYSTEMS}
    folders = {"c": "speech"} | ({"w": "world"} if "pairs" in experiments else {})
    return {
        "shards": 2,
        "corpora": {name: {"format": "folders", "path": path} for name, path in folders.items()},
        "experiments": {name: shared | keys for name, keys in experiments.items()},
    }


WATCH = {"task": "open_set", "gallery": "gallery", "probes": "probes"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each speaker has an enrolment and five calls. One starts on hold, and two lines are dead."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("hearing"))
        filterbank_model("m.onnx")
        for name in (f"s{number:02}" for number in range(SPEAKERS)):
            write(f"speech/{name}/a/0.wav", spoken(name, "a", 3))
            for take in range(4):
                write(f"speech/{name}/b/{take}.wav", spoken(name, take, 1 + take / 4))
            write(f"speech/{name}/b/held.wav", tune(4), spoken(name, "held", 1.5))
        write("speech/s00/b/dead.wav", hiss(2))
        write("speech/s15/b/dead.wav", ringing(2))
        calls = sorted(path.relative_to("speech") for path in Path("speech").glob("*/b/*"))
        models = [f"s{number:02}" for number in range(SPEAKERS)]
        Path("gallery").write_text("".join(f"{m}/a/0.wav {m}\n" for m in models[:ENROLLED]))
        Path("probes").write_text("".join(f"{call} {call.parts[0]}\n" for call in calls))
        trials = (f"{int(m == c.parts[0])} {m}/a/0.wav {c}\n" for m in models for c in calls)
        Path("trials").write_text("".join(trials))
        pairs = {"task": "verification", "trials": "trials", "methods": ["none", "tnorm", "fused"]}
        pairs |= {"world": "w", "protocol": {"cohort_speakers": 4}}
        for name in (f"w{number}" for number in range(6)):
            write(f"world/{name}/a/0.wav", spoken(name, "a", 3))
        run_config(config(watch=WATCH, pairs=pairs), plots=False)
    return folder


def counted(folder, experiment, system):
    [row] = [
        row
        for row in read_rows(folder / "results/eer.csv")
        if (row["experiment"], row["system"], row["method"]) == (experiment, system, "none")
    ]
    return row


@pytest.mark.parametrize("system", SYSTEMS)
def test_in_an_open_set_a_dead_line_is_an_error_or_is_left_out(folder, system):
    run = find_run(folder / "results", "watch", system)
    labels = dict(zip(run.trials().tests.ids, run.decisions().label, strict=True))
    assert (labels["s00/b/dead.wav"], labels["s15/b/dead.wav"]) == (MISIDENTIFIED, UNSCORED)
    assert list(labels.values()).count(NONTARGET) == 5 * (SPEAKERS - ENROLLED)


def test_a_fusion_scores_no_call_that_one_member_refuses(folder, monkeypatch):
    monkeypatch.chdir(folder)
    systems = SYSTEMS | {"both": {"type": "fusion", "of": list(SYSTEMS)}}
    systems["net"] = SYSTEMS["net"] | {"speech": "all"}
    raws = run_config(config(watch=WATCH | {"systems": systems}), until="gather")
    # Only the network alone scores the stranger's dead line: not the GMMs, the fusion or its parts.
    assert sorted(sum(raw.array("label") == UNSCORED) for raw in raws) == [0, 1, 1, 1, 1]


def exported(run, method, **options):
    text = "".join(score_lines(run, method, None, **options).lines)
    return [line.split() for line in text.splitlines()]


@pytest.mark.parametrize("system", SYSTEMS)
def test_in_verification_a_dead_line_is_a_miss_and_no_easy_rejection(folder, system):
    row, run = counted(folder, "pairs", system), find_run(folder / "results", "pairs", system)
    counts = 5 * SPEAKERS + 2, 5 * SPEAKERS * (SPEAKERS - 1)
    assert (int(row["n_target"]), int(row["n_nontarget"])) == counts
    lines = exported(run, "none")
    dead = [test for _, test, *_ in lines if "dead" in test]
    raw = RawScores.load(run.scored().raw)
    at_fault = np.array(["dead" in name for name in run.trials().tests.ids])[raw.decisions.test]
    missed = raw.relative_scores[at_fault & (raw.decisions.label == TARGET)]
    assert len(dead) == len(missed) == 2
    assert missed.max() <= np.median(raw.relative_scores[raw.decisions.label == NONTARGET]) + 1e-6
    warnings = [note.reason for note in run.scored().notes]
    assert any("2 of 82 tests" in each and "s15/b/dead.wav" in each for each in warnings)


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_bundle_hears_and_times_a_call_as_its_benchmark_did(folder, system, tmp_path):
    bundle = build_bundle(folder / "results", "pairs", system=system, method="fused")
    assert FusionInput(measure="duration") in bundle.measures.inputs
    Recogniser(bundle).save(tmp_path / "b.npz")
    recogniser, call = Recogniser.load(tmp_path / "b.npz"), "s03/b/held.wav"
    assert bundle.read(folder / "speech" / call, {}).calls[""].seconds == pytest.approx(
        1.7, abs=0.3
    )
    run = find_run(folder / "results", "pairs", system)
    lines = exported(run, "fused", refitted=True)
    expected = {model: float(score) for model, test, score, _ in lines if test == call}
    found = {model: recogniser.verify(model, folder / "speech" / call).score for model in expected}
    assert len(found) == SPEAKERS and found == pytest.approx(expected, abs=1e-3, rel=1e-3)


def test_a_fusion_takes_the_longest_duration_that_a_member_hears(folder, monkeypatch):
    monkeypatch.chdir(folder)
    pairs = {"task": "verification", "trials": "trials"}
    pairs["systems"] = {"a": SYSTEMS["net"] | {"speech": "all"}, "b": SYSTEMS["net"]}
    pairs["systems"]["both"] = {"type": "fusion", "of": ["a", "b"]}
    pairs |= {"methods": ["none", "tnorm", "fused"], "world": "w"}
    given = config(pairs=pairs | {"protocol": {"cohort_speakers": 4}})
    found = []

    def noting(systems):
        evidence, offered = stored_evidence(systems)
        if len(systems) == 2 and systems["b"].quality:
            held = systems["b"].trials.tests.ids.index("s03/b/held.wav")
            found.append(evidence.measured[FusionInput(measure="duration")][1][held])
        return evidence, offered

    monkeypatch.setattr("scorenorm.pipeline.stages.fuse.stored_evidence", noting)
    run_config(given, until="fuse")
    assert np.exp(found) == pytest.approx([5.5])


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_bundle_neither_scores_nor_enrols_other_sound(folder, system):
    bundle = build_bundle(folder / "results", "watch", system=system, method="none")
    assert bundle.labels.strangers.sum() == 5 * (SPEAKERS - ENROLLED)
    recogniser = Recogniser(bundle)
    for samples in hiss(5), ringing(5), tune(5):
        call = Recording(samples, rate=RATE, name="call")
        for use in recogniser.identify, lambda call: recogniser.enrol("line", call):
            with pytest.raises(ScorenormError, match="call: it holds only silence, noise, tones"):
                use(call)
    assert len(recogniser.speakers) == ENROLLED


def loudness_model(path, least):
    """It has Silero's inputs and outputs, and takes any peak over `least` for speech."""
    inputs = [
        helper.make_tensor_value_info("input", TensorProto.FLOAT, (1, 576)),
        helper.make_tensor_value_info("state", TensorProto.FLOAT, (2, 1, 128)),
        helper.make_tensor_value_info("sr", TensorProto.INT64, ()),
    ]
    nodes = [
        helper.make_node("Constant", [], ["unit"], value_float=2 * least),
        helper.make_node("ReduceMax", ["input"], ["peak"], axes=[1]),
        helper.make_node("Div", ["peak", "unit"], ["output"]),
        helper.make_node("Identity", ["state"], ["stateN"]),
    ]
    outputs = [
        helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in ("output", "stateN")
    ]
    graph = helper.make_graph(nodes, "loudness", inputs, outputs)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    onnx.save(model, path)
    return path


@pytest.fixture
def copy(folder, tmp_path, monkeypatch):
    shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns("results"))
    monkeypatch.chdir(tmp_path / "copy")


def hearing(speech):
    return config(watch=WATCH | {"systems": {"net": SYSTEMS["net"] | {"speech": speech}}})


@pytest.mark.parametrize("speech", ["all", "loud.onnx"])
def test_another_detector_is_carried_in_the_bundle(copy, speech):
    loudness_model("loud.onnx", 0.001)
    results = run_config(hearing(speech), plots=False)
    Path("loud.onnx").unlink()
    assert UNSCORED not in find_run(results, "watch", "net").decisions().label
    Recogniser(build_bundle(results, "watch", method="none")).save("b.npz")
    call = Recording(np.pad(hiss(5), (0, 5 * RATE)), rate=RATE)
    seconds = load_bundle(Path("b.npz")).read(call, {}).calls[""].seconds
    assert seconds == pytest.approx(10 if speech == "all" else 5.1, abs=0.05)


def test_vectors_are_keyed_by_the_detector_and_its_models_bytes(copy):
    def keys(speech):
        jobs = plan_config(hearing(speech), plots=False)[1].plan.jobs.values()
        return tuple(job.key for job in jobs if job.rule in ("embed", "gather"))

    first = keys(loudness_model("a.onnx", 0.1))
    assert keys(loudness_model("renamed.onnx", 0.1)) == first
    others = keys(loudness_model("a.onnx", 0.2)), keys("auto"), keys("ALL")
    assert len({key for each in (first, *others) for key in each}) == 4 * len(first)


@pytest.mark.parametrize(
    ("speech", "message"), [(False, "False is not a file"), ("m.onnx", r"m\.onnx takes 'feats'")]
)
def test_what_is_no_detector_is_refused_before_any_job(copy, speech, message):
    with pytest.raises(ScorenormError, match=f"net.speech: `speech` is `auto`, `all`.*{message}"):
        check_config(hearing(speech))


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_corpus_without_speech_is_refused_with_the_way_out(tmp_path, monkeypatch, system):
    monkeypatch.chdir(tmp_path)
    filterbank_model("m.onnx")
    for number in range(4):
        write(f"speech/s{number // 2}/{number % 2}/0.wav", hiss(1, number))
    given = config(e={"task": "verification", "systems": {system: SYSTEMS[system]}})
    with pytest.raises(ScorenormError, match=r"none of the models holds speech.*speech: all"):
        run_config(given, until="gather")
