from pathlib import Path

import numpy as np
import pytest
import soundfile

from scorenorm import Recogniser, ScorenormError, ScorenormWarning
from scorenorm.evaluation.stored_results import find_run
from scorenorm.recogniser.build import build_bundle

from networks import filterbank_model, recording_function
from running import run_config
from voices import spoken, write_speakers

pytestmark = pytest.mark.filterwarnings("ignore::scorenorm.ScorenormWarning")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Finished results, whose model file is gone. The experiment lowers the rate to 12 kHz."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("neural"))
        write_speakers(14)
        recording_function()
        network = {"type": "neural", "model": filterbank_model("m.onnx")}
        experiment = {"task": "open_set", "corpus": "c", "world": "c", "sample_rate": 12000}
        experiment |= {"methods": ["snorm"], "bootstrap_draws": 0}
        experiment["protocol"] = {"enrolled": 4, "unknown": 2, "cohort_speakers": 3}
        experiment["systems"] = {
            "cosine": network,
            "plda": network | {"backend": "plda", "lda_dim": 3},
            "own": {"type": "neural", "extractor": "toolkit:embed"},
        }
        corpora = {"c": {"format": "folders", "path": "speech"}}
        run_config({"corpora": corpora, "experiments": {"e": experiment}}, plots=False)
        Path("m.onnx").unlink()
    return folder


@pytest.mark.parametrize("system", ["cosine", "plda"])
def test_audio_files_get_the_exported_scores_also_after_enrolling_again(folder, system, tmp_path):
    run = find_run(folder / "results", "e", system)
    trials, decisions, scores = (
        run.trials(),
        run.decisions(),
        run.row("snorm", None)[0].scores(None),
    )
    bundle = build_bundle(folder / "results", "e", system=system, method="snorm")
    Recogniser(bundle).save(tmp_path / "b.npz")
    recogniser = Recogniser.load(tmp_path / "b.npz")
    again = trials.models.ids[decisions.model[0]]
    for model, test, score in zip(decisions.model, decisions.test, scores, strict=True):
        match = recogniser.identify(folder / "speech" / trials.tests.ids[test])
        assert match[:2] == (trials.models.ids[model], pytest.approx(score, abs=1e-3, rel=1e-3))
    recogniser.remove(again)
    recogniser.enrol(again, sorted((folder / "speech" / again / "a").iterdir()))
    match = recogniser.verify(again, folder / "speech" / trials.tests.ids[decisions.test[0]])
    uncorrected = match.score - recogniser.corrections[again]
    assert uncorrected == pytest.approx(scores[0], abs=1e-3, rel=1e-3)


def test_audio_that_says_nothing_is_refused(folder, tmp_path):
    recogniser = Recogniser(build_bundle(folder / "results", "e", system="cosine", method="none"))
    noise = np.random.default_rng(0).normal(size=16000)
    for samples in (noise / 2**15, noise[:100] / 9):
        soundfile.write(tmp_path / "odd.wav", samples, 16000)
        with pytest.raises(ScorenormError, match=r"odd\.wav: it holds only silence, noise"):
            recogniser.identify(tmp_path / "odd.wav")
    soundfile.write(tmp_path / "narrow.wav", spoken("s0", 0, 2)[::2], 8000)
    with pytest.warns(ScorenormWarning, match="sampled at 8000 Hz"):
        recogniser.identify(tmp_path / "narrow.wav")


def test_a_function_cannot_be_bundled(folder):
    with pytest.raises(ScorenormError, match="`toolkit:embed`, and a bundle holds no code"):
        build_bundle(folder / "results", "e", system="own", method="none")
