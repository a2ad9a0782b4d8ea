"""Quality measures outside those that were fitted: 2 to 8 s, and 0 to 12 dB."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from scorenorm import Recogniser, ScorenormError
from scorenorm.calibration.inputs import FusionInput
from scorenorm.calibration.ranges import FittedRange
from scorenorm.cli.main import app
from scorenorm.recogniser.build import build_bundle

from launching import ROOT
from networks import filterbank_model
from release.bundles import OF_VECTORS, write_takes
from release.runs import draw_vectors
from running import run_config
from voices import RATE

pytestmark = pytest.mark.filterwarnings("ignore::scorenorm.ScorenormWarning")
CALL, OTHER = draw_vectors("n", 1, 2, seed=0).values()
USUAL = {"duration": 4, "snr": 6}


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(ROOT / "tests" / "release" / "bundles.tar.xz")


def loaded(name, made):
    if made == "now":
        experiment, system, method = OF_VECTORS[name]
        bundle = build_bundle(Path("results"), experiment, system=system, method=method)
        Recogniser(bundle).save(f"{name}.npz")
    return Recogniser.load(f"{name}.npz")


@pytest.mark.parametrize("made", ["now", "by the release"])
@pytest.mark.parametrize(
    ("scale", "details", "message"),
    [
        (1, {"duration": 4000}, "duration is 4,000 s, far outside .* in seconds"),
        (1, {"snr": 1000}, "snr is 1,000, far outside"),
        (1, {"snr": -60}, "snr is -60, far outside"),
        (1 / np.linalg.norm(CALL), {}, "vector length is 1, far outside"),
        (100, {}, "vector length is .* far outside"),
    ],
)
def test_another_unit_is_refused_for_tests_and_enrolments(made, scale, details, message):
    recogniser = loaded("plda_qmf", made)
    with pytest.raises(ScorenormError, match=message):
        recogniser.verify("s00-0", scale * CALL, **USUAL | details)
    with pytest.raises(ScorenormError, match=message):
        recogniser.enrol("ann", [scale * CALL], **USUAL | details)


@pytest.mark.parametrize("made", ["now", "by the release"])
def test_a_duration_counts_up_to_twice_the_longest_fitted(made):
    recogniser = loaded("wccn_fused", made)
    recogniser.remove("s00")  # the range outlives edits
    recogniser.save("edited.npz")
    recogniser = Recogniser.load("edited.npz")
    scores = [recogniser.identify(CALL, duration=each).score for each in (4, 8, 16, 150)]
    assert scores[0] != scores[1]
    assert scores[2] == pytest.approx(2 * scores[1] - scores[0])  # linear in the logarithm
    assert scores[3] == pytest.approx(scores[2])
    for duration in (170, 4 / 60):
        with pytest.raises(ScorenormError, match="far outside the 2 to 8 s"):
            recogniser.identify(CALL, duration=duration)


def test_many_samples_may_add_up_to_a_long_enrolment():
    recogniser = loaded("plda_qmf", "now")
    recogniser.enrol("ann", [CALL, OTHER] * 50, duration=500, snr=6)
    assert recogniser.speakers[-1] == "ann"


def test_milliseconds_in_details_give_no_scores_and_no_enrolment():
    np.savez("calls.npz", a=CALL, b=OTHER)
    Path("ms.csv").write_text("id,duration,snr\na,2100,6\nb,5000,6\n")
    before, given = Path("plda_qmf.npz").read_bytes(), "--vectors calls.npz --details ms.csv"
    done = CliRunner().invoke(app, f"apply wccn_fused.npz {given} -o out.csv")
    assert "a: the duration is 2,100 s" in done.stderr
    assert not Path("out.csv").exists()
    done = CliRunner().invoke(app, f"enrol plda_qmf.npz ann {given}")
    assert "Give it in seconds" in str(done.exception)
    assert Path("plda_qmf.npz").read_bytes() == before


def test_a_long_recording_is_scored_as_one_of_a_fitted_length():
    for number, path in enumerate(write_takes("speech", 16, 6)):
        soundfile.write(path, soundfile.read(path)[0][: RATE - number % 3 * RATE // 10], RATE)
    experiment = {"task": "verification", "corpus": "c", "world": "w", "bootstrap_draws": 0}
    experiment |= {"methods": ["snorm", "tnorm", "fused"]}
    experiment["protocol"] = {"enrolled": 16, "cohort_speakers": 6}
    experiment["systems"] = {"net": {"type": "neural", "model": filterbank_model("m.onnx")}}
    write_takes("world", 8, 1)
    corpora = {n: {"format": "folders", "path": p} for n, p in (("c", "speech"), ("w", "world"))}
    config = {"results": "heard", "corpora": corpora, "experiments": {"e": experiment}}
    bundle = build_bundle(run_config(config, plots=False), "e", method="fused")
    assert FusionInput(measure="duration") in bundle.measures.inputs
    soundfile.write("long.wav", np.tile(soundfile.read(path)[0], 80), RATE)

    def score(**details):
        return Recogniser(bundle).verify("speech0", "long.wav", **details).score

    assert score() == score(duration=64) == score(duration=2) != score(duration=1)
    with pytest.raises(ScorenormError, match="Give it in seconds"):
        score(duration=64_000)


@pytest.mark.parametrize(
    ("low", "high", "near", "far"), [(60, 100, 30, 0.8), (0.2, 0.9, 1.5, 80), (5, 30, -5, 1000)]
)
def test_a_fraction_a_percentage_and_a_ratio_are_told_apart(low, high, near, far):
    FittedRange("x", low, high).require_near(near)
    with pytest.raises(ScorenormError, match="far outside"):
        FittedRange("x", low, high).require_near(far)
