import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.formats.enrolment import read_enrolment
from scorenorm.formats.rows import written_ids
from scorenorm.formats.scores import read_score_table, read_scores
from scorenorm.formats.speakers import UtteranceInfo, read_speakers
from scorenorm.formats.trials import read_trials

ID = st.text("xyé01/-_.", max_size=6).map("u{}".format)
ROWS = st.dictionaries(
    st.tuples(ID, ID), st.tuples(st.floats(-1e6, 1e6), st.booleans()), min_size=1, max_size=30
)


def read(reader, text, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "list")
        path.write_bytes(text.encode())
        return reader(path, **options)


def rows_of(listed, *values):
    pairs = zip(listed.model, listed.test, *values, strict=True)
    return [(listed.model_ids[m], listed.test_ids[t], *rest) for m, t, *rest in pairs]


@given(
    ROWS,
    st.permutations(["model", "test", "score", "label"]),
    st.sampled_from([" ", "\t", ",", ";", "   ", ", ", " | "]),
    st.sampled_from(["\n", "\r\n", "\n\n", " \n"]),
    st.sampled_from([("nontarget", "target"), ("Non-Target", "Target"), ("imp", "tgt")]),
    st.sampled_from(["", "\ufeff", "# run 3\n"]),
    st.booleans(),
)
def test_any_order_and_separator_gives_the_same_rows(rows, order, gap, end, words, top, header):
    if not header:  # then the first id is the model
        ids = iter(["model", "test"])
        order = [next(ids) if role in ("model", "test") else role for role in order]
    lines = [gap.join(order)] * header
    for (model, test), (score, target) in rows.items():
        cells = {"model": model, "test": test, "score": repr(score), "label": words[target]}
        lines.append(gap.join(cells[role] for role in order))
    text = top + end.join(lines) + end
    with patch("scorenorm.formats.blocks.BLOCK_CHARACTERS", 300):
        scores, trials = read(read_scores, text), read(read_trials, text)
    assert rows_of(scores, scores.score, scores.label) == [(*k, *v) for k, v in rows.items()]
    assert rows_of(trials, trials.target) == [(*pair, v[1]) for pair, v in rows.items()]


@pytest.mark.filterwarnings("ignore::scorenorm.errors.ScorenormWarning")
@given(
    st.lists(st.sampled_from([*'ab01 \t,;"#\n\n\0', "target", "0.5", "model", "score", "side"])),
    st.sampled_from([read_trials, read_scores, read_score_table, read_speakers, read_enrolment]),
)
def test_any_text_is_read_or_refused_without_a_traceback(pieces, reader):
    with suppress(ScorenormError):
        assert read(reader, "".join(pieces)) is not None


@pytest.mark.parametrize(
    "text",
    [
        "1 001 NA\n0 002 NA\n",
        "001 NA target\n002 NA nontarget",
        "001 NA 1 0.5\n002 NA 0 -0.5\n",
        "001,NA,TRUE\n002,NA,FALSE\n,,\n",
        "modelid\tsegmentid\tside\ttargettype\n001\tNA\ta\ttarget\n002\tNA\ta\tnontarget\n",
        "001 NA a target\n002 NA a nontarget\n",
        "test enroll target\nNA 001 1\nNA 002 0\n",
        "Test scores report\n\nspk1 spk2 score label\n001 NA 0.5 1\n002 NA 0.1 0\n",
        "Test label list\nmodel test label\n001 NA 1\n002 NA 0\n",
        "# model vs test\n1 001 NA\n0 002 NA\n",
        "# label test model\n1.000e+00 NA 001\n0.000e+00 NA 002\n",
        ',Model ID,Test ID,Label,Note\n0,"001","NA",1,"a, b"\n1,"002","NA",0,\n',
    ],
)
def test_trial_layouts(text):
    trials = read(read_trials, text)
    assert rows_of(trials, trials.target) == [("001", "NA", True), ("002", "NA", False)]


@pytest.mark.parametrize(
    "text",
    [
        "7 1_2 0.5\n8 1_2 -2\n",
        "7 1_2 0.5 target\n8 1_2 -2 nontarget\n",
        "7 1_2 0.5 target 9.1 9.2 0.1 0.2\n8 1_2 -2 nontarget 9.1 9.2 0.1 0.2\n",
        "7 1_2 1 0.5\n8 1_2 0 -2\n",
        "modelid\tsegmentid\tside\tLLR\n7\t1_2\ta\t5E-1\n8\t1_2\ta\t-2\n",
        "7;1_2;0,5\n8;1_2;−2\n",
        "7 1_2 0,5\n8 1_2 -2,0\n",
        "7 1_2\t0.5\n8 1_2\t-2\n",
    ],
)
def test_score_layouts(text):
    scores = read(read_scores, text)
    assert rows_of(scores, scores.score) == [("7", "1_2", 0.5), ("8", "1_2", -2)]


def test_compute_eer_input_has_no_ids():
    scores = read(read_scores, "3 target\n3 nontarget\n")
    assert (scores.model_ids, scores.score.tolist(), scores.label.tolist()) == ([], [3, 3], [1, 0])


def test_ids_may_hold_spaces_or_commas():
    assert rows_of(read(read_trials, "A 1\tB 2\ttarget\n")) == [("A 1", "B 2")]
    assert rows_of(read(read_trials, "A,1 B,2 target\n")) == [("A,1", "B,2")]


def test_the_two_sides_of_a_call_are_two_tests():
    scores = read(read_scores, "modelid segmentid side LLR\nm s a 1.5\nm s b 2.5\n")
    assert scores.test_ids == ["s", "s:b"]


def test_columns_settle_what_values_cannot():
    text = "1 0 5\n0 1 6\n"
    with pytest.raises(ScorenormError, match=r"several ways.*`columns`.*label,model,test"):
        read(read_trials, text)
    trials = read(read_trials, text, columns="test, label, model")
    assert rows_of(trials, trials.target) == [("5", "1", False), ("6", "0", True)]
    assert read(read_trials, "1 0\n", need_labels=False).target is None


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_scores, "", "no scores"),
        (read_scores, "model test score\n", "no scores"),
        (read_scores, "a b 0.5\nc d 0.6\ne f", "line 3: expected 3 columns"),
        (read_scores, "a b\nc d 0.6\ne f 0.7\n", "line 1: expected 3 columns"),
        (read_scores, "a b 0.5\nc d 0.6\ne 0.1\nf g h 0.2\n", "line 3: expected 3 columns"),
        (read_scores, "a b 0.512\nc d 0.634\ne f 0.7", "line 3: the file seems cut off"),
        (read_scores, "a b 0.5 target\nc d 0.6 nontar", "line 2: 'nontar' is not a label"),
        (read_scores, "a b 0.5\n\nc d nan\n", "line 3: the score 'nan'"),
        (read_scores, "a b 0.5\n\0\0\0", "line 2: zero bytes"),
        (read_scores, "a;b;1,250\nc;d;980\n", "line 1: the score '1,250'"),
        (read_scores, "a,b,0.5\nc,,0.6\n", "line 2: a value is missing"),
        (read_scores, "a b 0.5 0.6\n", "several ways"),
        (read_scores, "a b 0.5\nc d 0.1\na b 0.6\n", "'a b' has two scores, 0.5 and 0.6"),
        (read_score_table, "a b 0.5\nc d 0.1\na b 0.6\n", "'a b' has two scores"),
        (read_trials, "x y target\nc d target\ne f maybe\n", "line 3: 'maybe' is not a label"),
        (read_trials, "x y taget\nc d target\ne f target\n", "line 1: 'taget' is not a label"),
        (read_trials, "1 x y\n" * 20 + "2 c d\n", "line 21: '2' is not a label"),
        (read_trials, "x y good\nc d bad\n", "Labels: Write target"),
        (read_trials, "x y\n", "no column says which trials are targets"),
        (read_trials, "1 x y\n1 c d\n0 c d\n", "both target and non-target, such as 'c d'"),
        (read_trials, "x" * 200_000, "a line has over"),
        (read_speakers, "u1 a\nu2 b\nu3\n", "line 3: expected `utterance speaker`"),
        (read_speakers, "u1 a\nu1 b\n", "line 2: 'u1' was listed before"),
        (read_speakers, "u1 a f\nu2 a f\n", "give Kaldi's utt2spk or spk2utt"),
        (read_enrolment, "m u1\nn\n", "line 2: model 'n' has no utterance"),
    ],
    ids=lambda value: str(getattr(value, "__name__", value))[:30],
)
def test_bad_lists_name_the_place_and_cause(reader, text, message):
    with pytest.raises(ScorenormError, match=message):
        read(reader, text)


def test_line_numbers_hold_across_blocks():
    lines = ["model test score", *(f"m t{i} 0.5" for i in range(20_000)), "m t inf"]
    lines[9000] = ""
    with pytest.raises(ScorenormError, match="line 20002:"):
        read(read_scores, "\n".join(lines) + "\n")


def test_a_hash_starts_a_comment_unless_it_starts_an_id():
    text = "#scores of run 3\n# m t 0.1 target\nm t 0.5 target\n#7 t 0.25 nontarget\n#the end\n"
    with pytest.warns(ScorenormWarning, match="'#7' are read as trials"):
        scores = read(read_scores, text)
    assert rows_of(scores, scores.score) == [("m", "t", 0.5), ("#7", "t", 0.25)]
    assert read(read_trials, "1 m t\n#0 m u\n0 m v\n").test_ids == ["t", "v"]
    assert list(read(read_speakers, "#my own list\n# a b\n#7 ann\nu bob\nv bob\n")) == [
        "#7",
        "u",
        "v",
    ]
    assert read(read_enrolment, "# model and audio\n#7 u v\n") == {"#7": ["u", "v"]}


def test_a_trial_that_may_be_commented_out_is_not_guessed():
    with pytest.raises(ScorenormError, match="'#m', which may be an id or a trial"):
        read(read_trials, "m t target\n#m u target\n")
    with pytest.raises(ScorenormError, match="line 3: expected 3 columns"):
        read(read_trials, "m t target\n#7 u target\n#7 v")


@pytest.mark.filterwarnings("ignore::scorenorm.errors.ScorenormWarning")
@given(st.lists(st.text('#" \t,x7').map("{}x".format).map(str.strip), min_size=1, unique=True))
def test_written_ids_are_read_back(names):
    gap, models, tests = written_ids(names, ["t#1"])
    text = "".join(f"{model}{gap}{tests[0]}{gap}0.5{gap}target\n" for model in models)
    assert read(read_scores, text).model_ids == names


@given(st.permutations(range(35)))
def test_a_score_table_does_not_depend_on_the_order_of_lines(order):
    text = "".join(f"r{cell // 7} c{cell % 7} {cell}.5\n" for cell in [*order, order[0]])
    with patch("scorenorm.formats.blocks.BLOCK_CHARACTERS", 30):
        table = read(read_score_table, text)
    values = table.part([f"r{i}" for i in range(5)], [f"c{i}" for i in range(7)])
    np.testing.assert_array_equal(values, np.arange(35).reshape(5, 7) + 0.5)


@given(st.dictionaries(ID, ID, min_size=1), st.sampled_from([" ", "\t", ","]), st.booleans())
def test_speakers_with_or_without_a_header(speakers, gap, header):
    rows = [("Utterance", "Speaker")] * header + list(speakers.items())
    known = read(read_speakers, "\ufeff" + "\r\n".join(map(gap.join, rows)))
    assert known == {name: UtteranceInfo(speaker) for name, speaker in speakers.items()}


@pytest.mark.parametrize("heading", ["nontarget", "is_impostor", "Different"])
def test_ones_under_a_heading_that_says_the_opposite_are_not_taken_for_targets(heading):
    header = f"model,test,{heading}\n"
    with pytest.raises(ScorenormError, match=f"headed '{heading}'"):
        read(read_trials, header + "a,b,1\na,c,0\n")
    assert read(read_trials, header + "a,b,imp\na,c,tgt\n").target.tolist() == [False, True]
    named = read(read_trials, header + "a,b,1\na,c,0\n", columns="model,test,label")
    assert named.target.tolist() == [True, False]


def test_a_speakers_table_carries_gender_condition_and_duration():
    known = read(read_speakers, "Sex;ID;Speaker;Duration;Condition\nFemale;001;NA;2,5;phone\n")
    assert known == {"001": UtteranceInfo("NA", "f", "phone", 2.5)}


def test_conditions_ignore_letter_case_and_marks_for_unknown():
    known = read(read_speakers, "id,speaker,condition\na,s,Phone\nb,s,phone\nc,s,N/A\n")
    assert [speech.condition for speech in known.values()] == ["phone", "phone", ""]


@given(st.dictionaries(ID, st.lists(ID, min_size=1, unique=True), min_size=1), st.booleans())
def test_enrolment_on_one_line_or_several(models, one_line):
    lines = [f"{model} {' '.join(names)}" for model, names in models.items()]
    if not one_line:
        lines = [f"{model}\t{name}" for model, names in models.items() for name in names]
    assert read(read_enrolment, "\n".join(lines)) == models


def test_enrolment_in_the_layouts_of_nist_and_of_mixed_white_space():
    for text in "modelid\tsegmentid\tside\nm\tu\ta\nm\tv\ta\n", "m\tu v\n", "m u,v\n":
        assert read(read_enrolment, text) == {"m": ["u", "v"]}


@pytest.mark.parametrize("text", ['m,"a 1.wav"\n', 'modelid\tgender\tsegment\nm\tf\t"a 1.wav"\n'])
def test_an_enrolment_map_may_quote_spaces_and_list_genders(tmp_path, text):
    (tmp_path / "map").write_text(text)
    assert read_enrolment(tmp_path / "map") == {"m": ["a 1.wav"]}
