"""`scorenorm search`, and several voices in a call, with GMMs on synthetic speech."""

import csv
import io
import shutil
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest
import soxr
from typer.testing import CliRunner

from scorenorm import Recogniser, Recording, ScorenormError, ScorenormWarning
from scorenorm.cli.main import app
from scorenorm.cli.search import COLUMNS
from scorenorm.corpora import rttm
from scorenorm.recogniser import archive, search_fit
from scorenorm.recogniser.build import build_bundle
from scorenorm.recogniser.file import load_bundle
from scorenorm.voices import channels, turns

from memory import peak_bytes
from running import read_rows
from voices import RATE, hiss, ringing, tune, write

pytestmark = pytest.mark.filterwarnings("ignore::scorenorm.ScorenormWarning")


@pytest.fixture(autouse=True)
def folder(watchlist, show, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(watchlist, "w.npz")
    write("show.wav", show)


@pytest.fixture(scope="module")
def recogniser(watchlist):
    return Recogniser.load(watchlist)


def invoke(*words):
    return CliRunner().invoke(app, list(words))


def audio(*parts):
    return Recording(np.concatenate(parts), rate=RATE)


def stereo(*sides):
    return Recording(np.stack(sides, axis=1), rate=RATE)


def test_the_enrolled_are_named_and_a_stranger_keeps_one_label(recogniser):
    found = recogniser.search("show.wav")
    assert [turn.label for turn in found] == ["ann", "voice2", "bo", "ann", "voice2"]
    truth = [(0, 6), (6, 12), (18, 24), (24, 30), (30, 36)]
    assert np.array([turn[1:3] for turn in found]) == pytest.approx(np.array(truth), abs=0.8)
    assert all(turn.accepted == (turn.score >= recogniser.threshold) for turn in found)


def test_it_follows_the_watchlist(watchlist):
    recogniser = Recogniser.load(watchlist)
    recogniser.remove("bo")
    assert {turn.speaker for turn in recogniser.search("show.wav") if turn.accepted} == {"ann"}


def test_a_span_keeps_the_times_of_its_source(recogniser):
    [turn] = recogniser.search(Recording("show.wav", start=18, end=24))
    assert turn.label == "bo"
    assert turn[1:3] == pytest.approx((18, 24), abs=0.3)


def test_one_channel_of_a_file_at_another_rate_is_searched(recogniser, said):
    sides = soxr.resample(np.stack([said["ann"][0], said["bo"][0]], axis=1), RATE, 44100)
    [turn] = recogniser.search(Recording(sides, rate=44100, channel=2))
    assert (turn.channel, turn.label) == (2, "bo")
    assert recogniser.search(Recording(sides, rate=44100, start=1, end=1 + 1e-9)) == []


def test_each_channel_is_searched_once(recogniser, said):
    ann, bo, silence = said["ann"][0], said["bo"][0], 0 * said["ann"][0]
    found = recogniser.search(stereo(silence, ann, 0.5 * ann, hiss(6), bo, bo))
    assert [(turn.channel, turn.label) for turn in found] == [(2, "ann"), (5, "bo")]


@pytest.mark.parametrize("sound", [np.zeros(RATE), hiss(5), tune(5), ringing(8), hiss(0.001)])
def test_without_speech_there_are_no_turns(recogniser, sound):
    assert recogniser.search(audio(sound)) == []


def test_a_file_shorter_than_a_window_is_one_turn(recogniser, said):
    [turn] = recogniser.search(audio(said["ann"][0][:RATE]))
    assert (turn.start, turn.end) == (0, 1)


def test_a_video_is_searched_by_its_sound(recogniser, said):
    with av.open("film.mkv", "w") as film:
        picture = film.add_stream("mpeg4", rate=1, width=32, height=32)
        sound = film.add_stream("flac", rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(said["bo"][0][None], format="fltp", layout="mono")
        frame.rate, frame.pts = RATE, 0
        film.mux(picture.encode(av.VideoFrame(32, 32, "yuv420p")) + picture.encode(None))
        film.mux(sound.encode(frame) + sound.encode(None))
    assert [turn.label for turn in recogniser.search("film.mkv")] == ["bo"]


def test_memory_does_not_grow_with_the_recording(bundle, show, monkeypatch):
    monkeypatch.setattr(channels, "BYTES_IN_MEMORY", 2**16)
    monkeypatch.setattr(turns, "WINDOWS_PER_SECTION", 100)
    recogniser, peaks = Recogniser(bundle), []
    for repeats in (3, 9):
        path = write("long.wav", *[show] * repeats)
        peaks.append(peak_bytes(lambda: recogniser.search(path)))  # noqa: B023
    assert peaks[1] - peaks[0] < 6 * show.nbytes / 4


def test_the_command_writes_the_same_turns_as_csv_and_rttm(recogniser):
    assert invoke("search", "w.npz", "show.wav", "-o", "t.csv", "--rttm", "t.rttm").exit_code == 0
    found, rows = recogniser.search("show.wav"), read_rows("t.csv")
    assert rows == [dict(zip(COLUMNS, map(str, ("show", *turn)), strict=True)) for turn in found]
    read = rttm.read(Path("t.rttm"), audio=None, speaker_labels="global").utterances
    assert [(row.speaker, row.start, row.end) for row in read] == [
        (turn.label, turn.start, pytest.approx(turn.end)) for turn in found
    ]


def test_a_bad_file_is_named_and_the_others_are_searched(show):
    for name in ("a", "c"):
        write(f"archive/{name}.wav", show)
    Path("archive/b.wav").write_bytes(b"RIFF and no more")
    write("archive/d.wav", tune(4))
    done = invoke("search", "w.npz", "archive")
    assert "archive/b.wav" in done.stderr
    assert "1 of 4 could not be searched" in str(done.exception)
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [row["recording"] for row in rows] == ["a.wav"] * 5 + ["c.wav"] * 5


def test_an_interrupted_search_keeps_the_recordings_that_were_done(show, monkeypatch):
    def previews(recording):
        if recording.name == "later.wav":
            raise KeyboardInterrupt
        return {1: b""}

    monkeypatch.setattr(archive, "previews", previews)
    write("later.wav", show)
    assert invoke(
        "search", "w.npz", "show.wav", "later.wav", "-o", "t.csv", "--html", "p"
    ).exit_code
    assert [row["recording"] for row in read_rows("t.csv")] == ["show"] * 5
    assert Path("p").read_text().count("<section>") == 1


@pytest.mark.parametrize(
    "words",
    ["show.wav -o show.wav", "show.wav --html w.npz", "show.wav -o x --rttm x", "no.wav -o x"],
)
def test_no_file_is_lost_to_a_mistake(words):
    Path("x").write_text("earlier results")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert isinstance(invoke("search", "w.npz", *words.split()).exception, ScorenormError)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_names_stay_text_in_the_table_and_the_rttm(said):
    with Recogniser.editing("w.npz") as recogniser:
        recogniser.remove("bo")
        recogniser.enrol("=Bo <NA> Lee", audio(*said["bo"][2:]))
    write("-1+2 é.wav", said["bo"][0])
    invoke("search", "-o", "t.csv", "--rttm", "t.rttm", "--", "w.npz", "-1+2 é.wav")
    [row], fields = read_rows("t.csv"), Path("t.rttm").read_text().split()
    assert (row["recording"], row["speaker"]) == ("'-1+2 é", "'=Bo <NA> Lee")
    assert (len(fields), fields[1], fields[7]) == (10, "-1+2%20é", "=Bo%20%3CNA%3E%20Lee")


def test_a_call_with_one_voice_scores_as_a_whole(recogniser, watchlist, said):
    plain = Recogniser(replace(load_bundle(watchlist), grouping=None))
    for call in (audio(*said["eve"][:2]), stereo(*[np.concatenate(said["ann"][:2])] * 2)):
        assert recogniser.identify(call) == plain.identify(call)
        assert recogniser.verify("ann", call) == plain.verify("ann", call)


def test_of_several_voices_the_best_is_identified_and_no_claim_is_accepted(watchlist, said):
    recogniser = Recogniser.load(watchlist)
    ann, _, eve = said.values()
    for call in (audio(eve[0], ann[3], eve[1]), stereo(eve[0], ann[3])):
        match = recogniser.identify(call)
        assert (match.speaker, match.accepted) == ("ann", True)
        assert match.score < max(turn.score for turn in recogniser.search(call))
        assert recogniser.identify_all([call]) == [match]
    with pytest.warns(ScorenormWarning, match="several voices"):
        claim = recogniser.verify("ann", audio(*ann[2:], eve[0]))
    assert (claim.accepted, claim.several_voices, match.several_voices) == (False, True, True)
    assert claim.score > recogniser.threshold
    assert not recogniser.verify("ann", audio(ann[0])).several_voices


def test_apply_does_the_same(said):
    write("calls/both.wav", *said["ann"][2:], said["eve"][0])
    write("calls/one.wav", said["ann"][0])
    Path("claims").write_text("ann both.wav\nann one.wav\n")
    with pytest.warns(ScorenormWarning, match=r"both\.wav: several voices"):
        invoke("apply", "w.npz", "calls", "--trials", "claims", "-o", "claims.csv")
    invoke("apply", "w.npz", "calls", "-o", "best.csv")
    assert [row["accepted"] for row in read_rows("claims.csv")] == ["False", "True"]
    assert [row["accepted"] for row in read_rows("best.csv")] == ["True", "True"]


def test_enrolment_refuses_several_voices_and_shows_their_turns():
    before = Path("w.npz").read_bytes()
    refusal = str(invoke("enrol", "w.npz", "eve", "show.wav").exception)
    assert Path("w.npz").read_bytes() == before
    [line] = [each for each in refusal.splitlines() if each.endswith("to 36.0")]
    start = line.rpartition(", ")[2].split()[0]
    assert invoke("enrol", "w.npz", "eve", "show.wav", "--start", start).exit_code == 0
    assert Recogniser.load("w.npz").search("show.wav")[-1].label == "eve"


def test_a_bundle_made_without_the_audio_says_what_it_cannot_do(results, monkeypatch):
    def gone(*_):
        raise ScorenormError("a.wav: cannot be read.")

    monkeypatch.setattr(search_fit, "joined_samples", gone)
    with pytest.warns(ScorenormWarning, match="cannot search.*a.wav"):
        recogniser = Recogniser(build_bundle(results, "shows", method="none"))
    with pytest.raises(ScorenormError, match="cannot tell voices apart"):
        recogniser.search("show.wav")
    with pytest.warns(ScorenormWarning, match="may miss people"):
        recogniser.identify("show.wav")
