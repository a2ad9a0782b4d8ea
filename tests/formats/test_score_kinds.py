"""Labels, likelihood ratios and matrices as laboratories write them."""

import json
import math
from pathlib import Path

import pytest
from typer.testing import CliRunner

from scorenorm.cli.main import app
from scorenorm.errors import ScorenormError
from scorenorm.formats.details import read_details
from scorenorm.formats.enrolment import read_enrolment
from scorenorm.formats.scores import read_score_table, read_scores
from scorenorm.formats.speakers import read_speakers
from scorenorm.formats.trials import read_trials
from scorenorm.formats.vectors import read_vectors
from scorenorm.protocols.listed import enrolment_of

pytestmark = pytest.mark.filterwarnings("ignore::scorenorm.errors.ScorenormWarning")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="file"):
    Path(name).write_text(text, "utf-8")
    return name


def evaluated(options):
    result = CliRunner().invoke(app, f"eval {options} --draws 0 --json", catch_exceptions=False)
    return json.loads(result.stdout)


@pytest.mark.parametrize("header", ["", "model,test,score,label\n", "left,right,sim,kind\n"])
@pytest.mark.parametrize(
    "words",
    ["Y N N", "t f f", "ss ds ds", "TC TW IC", "target-correct target-wrong impostor_wrong"],
)
def test_short_labels_and_wrong_phrases(header, words):
    rows = "".join(f"m1,u{n},0.{n + 1},{word}\n" for n, word in enumerate(words.split()))
    assert read_scores(saved(header + rows)).label.tolist() == [1, 0, 0]


def test_a_wrong_phrase_is_no_target_though_the_speaker_is_the_same():
    saved("model,test,trial_type,score\nann,u,TC,2.5\nann,v,TW,0.5\nann,w,IC,1.5\n")
    saved("u ann\nv ann\nw bob\n", "utt2spk")
    row = evaluated("file --speakers utt2spk")
    assert (row["n_target"], row["n_nontarget"], row["eer_pct"]) == (1, 2, 0)


def test_the_first_of_reddots_flags_is_the_label():
    trials = read_trials(saved("m1,u1,Y,N,N,N\nm1,u2,N,Y,N,N\nm1,u3,N,N,Y,N\n"))
    assert trials.target.tolist() == [True, False, False]


def test_genders_are_not_labels():
    assert read_scores(saved("m1 u1 0.5 F\nm1 u2 0.25 F\n")).label is None


@pytest.mark.parametrize(
    ("heading", "written"),
    [
        *(
            (name, math.log10)
            for name in ("log10_LR", "log10(LR)", "LLR10", "log10 likelihood ratio")
        ),
        ("log2_lr", math.log2),
        *((name, math.log) for name in ("llr", "ln(LR)")),
        *((name, float) for name in ("LR", "likelihood_ratio")),
    ],
)
@pytest.mark.parametrize("columns", ["", "--columns model,test,score,label"])
def test_cllr_follows_the_heading(heading, written, columns):
    trials = [(3, 1), (1 / 3, 1), (1, 0), (1 / 7, 0)]
    rows = "".join(f"k1,q{n},{written(ratio)},{y}\n" for n, (ratio, y) in enumerate(trials))
    saved(f"known,questioned,{heading},same_speaker\n{rows}")
    expected = (math.log2(4 / 3) + 2 + 1 + math.log2(8 / 7)) / 4
    assert evaluated(f"file {columns}")["cllr"] == pytest.approx(expected)


def test_ratios_beside_scores_give_cllr_and_negative_ratios_are_refused():
    scores = read_scores(saved("model,test,score,log10_lr\nm,u,0.5,2.0\n"))
    assert (scores.score[0], scores.llr[0]) == (0.5, pytest.approx(math.log(100)))
    with pytest.raises(ScorenormError, match="'LR' has negative values"):
        read_scores(saved("model,test,LR\nm,u,-0.5\n"))


def test_ids_that_look_like_numbers_stay_apart():
    trials = read_trials(saved("a 200 nontarget\na 2e2 nontarget\na 007 target\na 7 target\n"))
    assert trials.test_ids == ["200", "2e2", "007", "7"]


@pytest.mark.parametrize("header", ["", "claimed_id real_id test_label score\n"])
def test_bobs_tests_may_share_one_label(header):
    saved(header + "p0 p0 x 2.5\np0 p0 x 1.5\np1 p0 x 0.5\np0 p8 x 2.0\n")
    assert read_scores("file").label.tolist() == [1, 1, 0, 0]


def test_utterances_against_themselves_are_not_taken_for_bobs_speakers():
    assert (
        read_scores(
            saved("u u eval 1.0\nu v eval 0.5\nv v eval 1.0\n"), columns="model,test,-,score"
        ).label
        is None
    )
    with pytest.raises(ScorenormError, match="Name their roles"):
        read_scores("file")


@pytest.mark.parametrize("corner", ['"",', "model,", ""])
def test_a_matrix_holds_a_score_for_each_row_and_column(corner):
    saved(f"{corner}u,v,w\nann,0.5,1.5,2.5\nbob,3.5,4.5,5.5\n")
    assert read_score_table("file").part(["bob"], ["w", "u"]).tolist() == [[5.5, 3.5]]
    assert read_scores("file", columns="test,model,score").test_ids == ["ann", "bob"]


@pytest.mark.parametrize(
    ("diagonal", "mirror", "counts"), [("9.5", 0.5, (1, 2)), ("", 0.75, (2, 4))]
)
def test_all_against_all_leaves_out_the_diagonal_and_mirrored_pairs(diagonal, mirror, counts):
    saved(f",u,v,w\nu,{diagonal},0.5,1.5\nv,{mirror},{diagonal},2.5\nw,1.5,2.5,{diagonal}\n")
    saved("u ann\nv ann\nw bob\n", "utt2spk")
    row = evaluated("file --speakers utt2spk")
    assert (row["n_target"], row["n_nontarget"], row["eer_pct"]) == (*counts, 100)


def test_the_diagonal_of_speakers_against_speakers_holds_the_targets():
    saved(",ann,bob\nann,2.5,0.5\nbob,1.5,3.5\n")
    saved("ann s1\nbob s2\n", "utt2spk")
    assert evaluated("file --speakers utt2spk")["n_target"] == 2


def test_a_pair_with_two_scores_names_the_other_columns():
    with pytest.raises(ScorenormError, match=r"two scores.*'mcond'"):
        read_scores(saved("model,test,mcond,score\nm,u,E1,0.5\nm,u,E2,0.25\n"))


@pytest.mark.parametrize(
    ("reader", "header"),
    [
        (read_speakers, "utterance,speaker"),
        (read_speakers, "# utterance speaker"),
        (read_speakers, "speaker\tgender"),
        (read_enrolment, "model utterance"),
        (read_trials, "model test label"),
        (read_scores, "model;test;score"),
        (read_vectors, "id,v0,v1"),
        (lambda path: read_details(Path(path), []), "id,duration"),
    ],
)
def test_a_file_with_only_a_header_is_refused(reader, header):
    with pytest.raises(ScorenormError, match=r"^file: .*(no rows|holds no|is empty)"):
        reader(saved(f"{header}\n"))


@pytest.mark.parametrize("line", ["file --speakers utt2spk", "bob"])
def test_near_misses_stop_where_speakers_give_the_labels(line):
    saved("m u 2.5\nm v 1.5\nm w 0.5\n")
    saved("m 1272\nu 1272\nv 01272\nw 84\n", "utt2spk")
    saved("1272 1272 u 2.5\n1272 01272 v 1.5\n1272 84 w 0.5\n", "bob")
    with pytest.raises(ScorenormError, match=r"'01272' is spelt almost like '1272'"):
        evaluated(line)
    assert evaluated(f"{line} --exact-names")["n_target"] == 1


def test_an_enrolment_line_under_a_slip_of_a_models_name_is_not_lost():
    trials = read_trials(saved("1 Rene\u0301 t\n0 anna t\n"))
    saved("Ren\u00e9 u\nRene\u0301 v\nanna w\nANNA x\n", "map")
    with pytest.raises(ScorenormError, match="'ANNA' is spelt almost like 'anna'"):
        enrolment_of(trials, "map")
    assert enrolment_of(trials, "map", exact_names=True) == {
        "Rene\u0301": ["u", "v"],
        "anna": ["w"],
    }
