"""A bundle that hears synthetic speech: its enrolments, its folders, and the page's service."""

import http.client
import json
import shlex
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner
from vectors import example

from scorenorm import Recogniser, Recording, ScorenormError, ScorenormWarning
from scorenorm.cli.main import app
from scorenorm.recogniser.build import build_bundle
from scorenorm.recogniser.bundle import Match, PromptedMatch
from scorenorm.recogniser.file import load_bundle
from scorenorm.recogniser.inputs import details_for

from networks import filterbank_model
from running import read_rows, run_config
from voices import RATE, hiss, spoken, write, write_speakers

pytestmark = pytest.mark.filterwarnings("ignore::scorenorm.ScorenormWarning")


def invoke(command):
    return CliRunner().invoke(app, command)


def run(command):
    return CliRunner().invoke(app, command, catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("stressed"))
        write_speakers(10)
        experiment = {"task": "open_set", "corpus": "c", "stress": "telephone", "methods": ["none"]}
        experiment |= {"protocol": {"enrolled": 3, "unknown": 7}, "bootstrap_draws": 0}
        experiment["systems"] = {"a": {"type": "neural", "model": filterbank_model("m.onnx")}}
        corpora = {"c": {"format": "folders", "path": "speech"}}
        run_config({"corpora": corpora, "experiments": {"compare": experiment}}, plots=False)
        Recogniser(build_bundle(folder / "results", "compare", method="none")).save("b.npz")
    return folder / "results"


@pytest.fixture(autouse=True)
def work(results, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("results").symlink_to(results)
    Path("watchlist.npz").write_bytes(results.with_name("b.npz").read_bytes())


def test_the_sample_has_the_stressed_strangers_and_a_new_model_is_tried_on_them(results):
    stored, recogniser = np.load("watchlist.npz"), Recogniser.load("watchlist.npz")
    stressed = stored["labels/conditions"] == "telephone"
    assert len(set(stored["labels/speakers"][stressed & stored["labels/unknown"]])) == 7
    assert "telephone (simulated)" in run("show watchlist.npz")
    calls = stored["systems/0/sample"][stressed & stored["labels/unknown"]]
    recogniser.enrol("the line", calls.mean(axis=0), force=True)
    assert recogniser.corrections["the line"] < 0
    assert sum(recogniser.verify("the line", call).accepted for call in calls) <= 1


def test_a_channel_and_a_span_give_the_model_of_that_audio_alone():
    ann, bob = (spoken(name, 0, 3) for name in ("ann", "bob"))
    soundfile.write("call.wav", np.column_stack([bob, ann]), RATE, "FLOAT")
    direct, call = Recogniser.load("watchlist.npz"), write("test.wav", spoken("ann", 1, 1))
    direct.enrol("ann", Recording(ann[RATE : 2 * RATE], rate=RATE))
    run("enrol watchlist.npz ann call.wav --channel 2 --start 1 --end 2")
    score = Recogniser.load("watchlist.npz").verify("ann", call).score
    assert score == pytest.approx(direct.verify("ann", call).score, abs=1e-5)
    assert "call.wav, channel 2, 1 s to 2 s" in run("show watchlist.npz")


def test_a_forgotten_name_and_a_sample_added_twice_are_refused():
    for number, name in enumerate(("a.wav", "b.wav")):
        write(name, spoken("ann", number, 3))
    assert "speaker's name" in str(invoke("enrol watchlist.npz a.wav b.wav").exception)
    run("enrol watchlist.npz ann a.wav --force")
    Path("a.wav").rename("moved.wav")
    assert "count twice" in str(invoke("enrol watchlist.npz ann moved.wav --add").exception)
    assert "1 more sample" in run("enrol watchlist.npz ann b.wav --add")


def test_a_match_is_true_only_if_it_is_accepted():
    for accepted in (False, True):
        assert bool(Match("ann", 1.0, 1.0, accepted)) is accepted
        assert bool(PromptedMatch("ann", 1.0, 1.0, accepted, 0.0, True)) is accepted


def test_details_find_a_folders_file_by_its_stem_unless_two_share_it():
    for name in ("calls/a.wav", "calls/x/b.wav", "calls/y/b.wav"):
        write(name, hiss(0.1))
    Path("d.csv").write_text("id,duration\na,1\nb,2\ny/b.wav,3\n")
    details = details_for(load_bundle(Path("watchlist.npz")), Path("d.csv"), [Path("calls")])
    assert (details["a.wav"], details["y/b.wav"]) == ({"duration": 1}, {"duration": 3})
    assert "x/b.wav" not in details


def test_a_bad_file_is_named_once():
    write("calls/hiss.wav", hiss(2))
    for given in ("calls", "calls/hiss.wav"):
        assert invoke(f"apply watchlist.npz {given}").stderr.startswith("error: calls/hiss.wav: it")


def test_bundle_gives_the_misses_of_the_worst_condition():
    said = run("bundle results compare -o new.npz")
    [row] = [line for line in run("show new.npz").splitlines() if line.startswith("telephone")]
    assert f"{row.split()[-1]} % in the worst simulated condition, telephone." in said


def test_bare_samples_an_open_file_and_a_loose_channel_are_pointed_to_a_recording():
    recogniser, samples = Recogniser.load("watchlist.npz"), spoken("ann", 0, 3)
    write("a.wav", samples)
    with open("a.wav", "rb") as file:
        for sample, details in ((samples, {}), (file, {}), ("a.wav", {"channel": 1})):
            with pytest.raises(ScorenormError, match="`Recording"):
                recogniser.identify(sample, **details)


def test_hiss_is_enrolled_only_by_force():
    write("hiss.wav", hiss(4))
    with pytest.raises(ScorenormError, match=r"hiss\.wav: it holds only silence.*--force"):
        run("enrol watchlist.npz line hiss.wav")
    run("enrol watchlist.npz line hiss.wav --force")
    with pytest.raises(ScorenormError, match="only silence"):
        Recogniser.load("watchlist.npz").identify("hiss.wav")


def test_the_pages_command_enrols_everyone_again_and_names_those_whose_audio_is_gone():
    for name in "ann", "bob", "cy":
        write(f"{name}.wav", spoken(name, 0, 2))
        run(f"enrol watchlist.npz {name} {name}.wav --start 1 --force")
    Path("bob.wav").rename("away.wav")
    write("cy.wav", spoken("other", 0, 2))
    bundle, again = (shlex.split(c)[2:] for c in example("service.md", "console").splitlines())
    run(bundle)
    done = invoke(again)
    assert done.exit_code == 1
    assert f"bob: {Path('bob.wav').absolute()} is gone" in done.stderr
    assert "cy.wav has changed" in done.stderr
    old, new = map(Recogniser.load, ("watchlist.npz", "new.npz"))
    assert new.speakers[3:] == ["ann"]
    scores = [each.verify("ann", "cy.wav").score - each.corrections["ann"] for each in (old, new)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-5)
    Path("away.wav").rename("bob.wav")
    invoke(again)
    assert Recogniser.load("new.npz").speakers[3:] == ["ann", "bob"]


def test_bundling_by_force_keeps_the_enrolments_in_a_copy():
    run(f"enrol watchlist.npz ann {write('ann.wav', spoken('ann', 0, 1))} --force")
    with pytest.warns(ScorenormWarning, match="enrol watchlist.npz --from watchlist.old.npz"):
        run("bundle results compare -o watchlist.npz --force")
    run("enrol watchlist.npz --from watchlist.old.npz")
    assert Recogniser.load("watchlist.npz").speakers[3:] == ["ann"]


def test_a_warning_comes_once_with_its_count():
    Path("calls").mkdir()
    for take in range(3):
        soundfile.write(f"calls/{take}.wav", spoken("ann", take, 2)[::2], 8000)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        run("apply watchlist.npz calls")
        recogniser = Recogniser.load("watchlist.npz")
        for path in Path("calls").iterdir():
            recogniser.identify(path)
    counted, single = (str(each.message) for each in caught)
    assert "8000 Hz" in counted and "3 warnings of this kind" in counted and "8000 Hz" in single


def test_a_skipped_file_that_may_be_audio_fails_the_command():
    write("calls/ann.wav", spoken("ann", 0, 1))
    Path("calls/ann.txt").write_text("A transcript, café.", "utf-16")
    Path("calls/README").write_text("Calls.\n")
    np.save("calls/ann.npy", [1.0])
    assert invoke("apply watchlist.npz calls").exit_code == 0
    Path("calls/bob.nmf").write_bytes(np.int16(2**15 * spoken("bob", 0, 1)).tobytes())
    done = invoke("apply watchlist.npz calls -o out.csv")
    assert done.exit_code == 1 and "bob.nmf: it may be audio" in done.stderr
    assert [row["test"] for row in read_rows("out.csv")] == ["ann.wav"]


def test_the_pages_service_answers_as_the_bundle_does():
    Path("serve.py").write_text(example("service.md", "python", 1))
    recogniser, call = Recogniser.load("watchlist.npz"), write("ann.wav", spoken("ann", 0, 1))
    command, vector = [sys.executable, "serve.py", "watchlist.npz", "0"], [*range(1, 9)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stdout.readline().rpartition(":")[2])

            def post(body, kind="application/json"):
                connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
                connection.request("POST", "/", body, {"Content-Type": kind})
                with connection.getresponse() as response:
                    return response.status, json.load(response)

            for answer, sample in [
                (post(call.read_bytes(), "audio/wav"), call),
                (post(json.dumps(vector)), vector),
            ]:
                assert answer == (200, pytest.approx(recogniser.identify(sample)._asdict()))
            assert (
                "only silence"
                in post(write("h.wav", hiss(2)).read_bytes(), "audio/wav")[1]["error"]
            )
            assert {post(body)[0] for body in ('"ann.wav"', "[1, 2]", "{", "7", "")} == {400}
        finally:
            server.terminate()
