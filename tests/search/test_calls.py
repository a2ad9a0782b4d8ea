"""Nobody is passed over: not on a channel like another, nor in a claim, nor by `retune`."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from scorenorm import Recogniser, Recording, ScorenormError, ScorenormWarning
from scorenorm.cli.main import app
from scorenorm.recogniser import api, several
from scorenorm.voices.channels import channels_of

from running import read_rows
from voices import RATE, hiss, write

pytestmark = pytest.mark.filterwarnings("ignore::scorenorm.ScorenormWarning")


@pytest.fixture(autouse=True)
def folder(watchlist, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(watchlist, "w.npz")


def invoke(*words):
    return CliRunner().invoke(app, list(words))


def stereo(*sides):
    return Recording(np.stack([np.concatenate(side) for side in sides], axis=1), rate=RATE)


def numbers(recording):
    with channels_of(recording, RATE) as decoded:
        return [channel.number for channel in decoded.channels]


def test_a_channel_with_a_few_seconds_of_its_own_is_no_copy():
    shared, own = hiss(120, seed=1), hiss(3, seed=2)
    assert numbers(stereo([shared, 0 * own], [shared, own])) == [1, 2]
    assert numbers(stereo([shared, own], [shared, 0 * own])) == [1]


def test_long_silence_does_not_hide_a_faint_sound():
    faint = hiss(1) / hiss(1).std() * 10 ** (-65 / 20)
    assert numbers(Recording(np.pad(faint, 50 * RATE), rate=RATE)) == [1]


def test_a_voice_that_only_the_second_microphone_hears_is_found(said):
    ann, eve = said["ann"][3], np.concatenate(said["eve"])
    call = stereo([eve, 0 * ann], [eve, 0.5 * ann])
    match = Recogniser.load("w.npz").identify(call)
    assert (match.speaker, match.accepted, match.several_voices) == ("ann", True, True)


def test_a_very_long_call_is_checked_no_less_closely(said, monkeypatch):
    monkeypatch.setattr(several, "MOST_PROBES", 2)
    call = Recording(np.concatenate([*said["eve"], said["ann"][3]]), rate=RATE)
    assert Recogniser.load("w.npz").verify("ann", call).several_voices


def test_apply_for_one_speaker_answers_as_verify_does(said):
    write("both.wav", *said["ann"][2:], said["eve"][0])
    with pytest.warns(ScorenormWarning, match=r"both\.wav: several voices"):
        invoke("apply", "w.npz", "both.wav", "--speaker", "bo", "-o", "claims.csv")
    [row], match = read_rows("claims.csv"), Recogniser.load("w.npz").verify("bo", "both.wav")
    assert float(row["score"]) == pytest.approx(match.score)


def test_retune_takes_each_voice_of_a_call_by_itself(said, monkeypatch):
    def retuned(bundle, tests):
        matches.extend(bundle.matches(tests))
        return bundle, [place for place, each in enumerate(matches) if each.speaker == "bo"], 0

    matches, recogniser = [], Recogniser.load("w.npz")
    monkeypatch.setattr(api, "retuned", retuned)
    calls = [stereo([said["eve"][0]], [said["ann"][3]]), Recording(said["bo"][3], rate=RATE)]
    assert recogniser.retune(calls) == [1]
    assert [each.speaker for each in matches[1:]] == ["ann", "bo"]
    assert matches[2].score == pytest.approx(recogniser.identify(calls[1]).score)


@pytest.mark.parametrize("words", ["--html a.wav b.wav", "no.wav -o new.csv"])
def test_a_mistaken_search_replaces_no_recording_and_leaves_no_empty_file(said, words):
    for name in ("a.wav", "b.wav"):
        write(name, said["ann"][0])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert isinstance(invoke("search", "w.npz", *words.split()).exception, ScorenormError)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_search_fails_on_a_file_that_may_be_audio_of_an_unknown_kind(said):
    write("archive/a.wav", said["ann"][0])
    Path("archive/b.xyz").write_bytes(bytes(range(256)))
    done = invoke("search", "w.npz", "archive", "-o", "t.csv")
    assert "1 of 2 could not be searched" in str(done.exception)
    assert [row["recording"] for row in read_rows("t.csv")] == ["a.wav"]
