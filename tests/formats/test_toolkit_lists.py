"""Trial lists, score files and speakers tables in the layouts that toolkits write."""

import subprocess
import tracemalloc
from pathlib import Path

import pytest

from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.formats.enrolment import read_enrolment
from scorenorm.formats.scores import read_scores
from scorenorm.formats.speakers import has_conditions, read_speakers
from scorenorm.formats.trials import read_trials
from scorenorm.formats.vectors import read_vectors

pytestmark = pytest.mark.filterwarnings("error")

TRIALS = [("a-1", "a-2", 0.5, 1), ("a-1", "b-2", 0.75, 0), ("b-1", "b-2", -0.25, 1)]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="file"):
    Path(name).write_text(text, "utf-8")
    return name


def written(top, line, words=("0", "1")):
    """`d` is a system's decision, and `ms` and `ts` are the model's and the test's speakers."""
    rows = [
        line.format(m=m, t=t, s=s, y=words[y], d=int(s > 0), n=n, ms=m[0], ts=t[0])
        for n, (m, t, s, y) in enumerate(TRIALS)
    ]
    return saved("\n".join([top, *rows, ""]))


def rows_of(scores):
    rows = zip(scores.model, scores.test, scores.score, scores.label, strict=True)
    return [(scores.model_ids[m], scores.test_ids[t], s, y) for m, t, s, y in rows]


@pytest.mark.parametrize(
    ("top", "line"),
    [
        ("left_wav,right_wav,sim,y", "{m},{t},{s},{y}"),
        ("Report of the third run\n\nfirst second out truthy", "{m} {t} {s} {y}"),
        ("left,right,sim,y,remark", "{m},{t},{s},{y},checked"),
        ("left,right,sim,y,remark", "{m},{t},{s},{y},"),
        ("y,spk1,spk2,score", "{y},{m},{t},{s}"),
        ("ref query llr class", "{m} {t} {s} {y}"),
        ("0,1,2,3", "{m},{t},{s},{y}"),
        (",0,1,2,3", "{n},{m},{t},{s},{y}"),
        ('"one" "other" "sim" "y"', '"{n}" "{m}" "{t}" {s} {y}'),
        ("", "{n} {m} {t} {s} {y}"),
        ("query;reference;sim;y", "{t};{m};{s};{y}"),
        (",audio1,audio2,prediction,score,ground_truth", "{n},{m},{t},{d},{s},{y}"),
        ("model,test,score,label,y_true", "{m},{t},{s},{d},{y}"),
        ("file1,file2,sim,accepted,y", "{m},{t},{s},{d},{y}"),
        ("file1,file2,prediction,label", "{m},{t},{s},{y}"),
        ("", "{m}*{t} {s} {y}"),
        ("", "{ms} {m} {ts} {t} {s}"),
        ("spk1,spk2,file1,file2,score", "{ms},{ts},{m},{t},{s}"),
        (
            "probe_template_id,probe_subject_id,probe_key,"
            "bio_ref_template_id,bio_ref_subject_id,score",
            "{t},{ts},x/{t},{m},{ms},{s}",
        ),
    ],
)
def test_score_layouts(top, line):
    assert rows_of(read_scores(written(top, line))) == TRIALS


@pytest.mark.parametrize(
    "words", ["impostor genuine", "-1 1", "-1.0 +1", "different same", "No Yes", "non_target tar"]
)
def test_label_words(words):
    assert rows_of(read_scores(written("", "{m} {t} {s} {y}", words.split()))) == TRIALS


@pytest.mark.parametrize("top", ["", "claimed_id real_id test_label score"])
def test_bobs_four_columns_give_labels_and_speakers(top):
    scores = read_scores(written(top, "{ms} {ts} {t} {s}"))
    assert rows_of(scores) == [(m[0], t, s, y) for m, t, s, y in TRIALS]
    assert scores.speakers[1] == {"a-2": "a", "b-2": "b"}


def test_a_claimed_speaker_may_have_several_scores_on_one_test():
    scores = read_scores(saved("7 7 x 0.5\n7 7 x 0.6\n8 7 x 0.1\n"))
    assert scores.label.tolist() == [1, 1, 0]
    with pytest.raises(ScorenormError, match="several scores"):
        scores.rows_of(["7"], ["x"], [0], [0])


@pytest.mark.parametrize(
    ("top", "line", "message", "columns"),
    [
        ("model,test,score,decision", "{m},{t},{s},{y}", "decisions", "model,test,score,label"),
        ("a,b,score,predicted_label", "{m},{t},{s},{y}", "decisions", "model,test,score,label"),
        ("", "{m} {t} {s} True {y}", "several ways", "model,test,score,skip,label"),
        ("", "x{n} {m} {t} {s} {y}", "not clearly", "skip,model,test,score,label"),
    ],
)
def test_a_doubtful_column_is_refused_until_it_is_named(top, line, message, columns):
    path = written(top, line)
    with pytest.raises(ScorenormError, match=message):
        read_scores(path, need_labels="Give a key")
    assert rows_of(read_scores(path, columns=columns)) == TRIALS


def test_a_trial_list_in_place_of_scores_is_called_one():
    with pytest.raises(ScorenormError, match=r"line 1: .* but no score\. Give the file of scores"):
        read_scores(saved("ann x target\nann y nontarget\n"))


@pytest.mark.parametrize(
    "text",
    [
        ",file1,file2,label\n7,a,x,1\n3,a,y,0\n",
        "Unnamed: 0,model,test,label\n7,a,x,1\n3,a,y,0\n",
        "1 m x target\n2 m y nontarget\n3 m z target\n",
    ],
)
def test_row_numbers_are_not_scores(text):
    with pytest.raises(ScorenormError, match="numbers the rows"):
        read_scores(saved(text))
    assert read_trials("file").target.tolist()[:2] == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a-1 a-2 n/a\na-1 b-2 0.5\nb-1 b-2 0.1\n", "line 1: the score 'n/a'"),
        ("a-1 a-2 failed\nc-1 b-2 0.5\nb-1 b-2 0.1\n", "line 1: the score 'failed'"),
        ("m t 0.5 1\nm u 0.1 0\nm v 0.2 -1\n", "both 0 and -1"),
        ("m*t 0.5 1\n" * 300 + "m 0.5 1\n", "line 301: 'm' is not `model.test`"),
    ],
    ids=range(4),
)
def test_a_faulty_row_is_not_dropped(text, message):
    with pytest.raises(ScorenormError, match=message):
        read_scores(saved(text))


@pytest.mark.parametrize("top", ["model-id evaluation-file-id", "file1 file2", "enroll test"])
def test_the_header_of_a_list_without_labels(top):
    trials = read_trials(written(top, "{m} {t}"), need_labels=False)
    assert (trials.model_ids, trials.test_ids) == (["a-1", "b-1"], ["a-2", "b-2"])


@pytest.mark.parametrize("top", ["left,right,same", "speaker,utterance,target", "utt1,utt2,match"])
def test_a_heading_that_is_also_a_label_is_not_a_trial(top):
    trials = read_trials(written(top, "{m},{t},{y}", ["False", "True"]))
    assert trials.target.tolist() == [True, False, True]


@pytest.mark.parametrize("first", ["utt1 utt2", "spk1 spk2 target"])
def test_ids_that_look_like_headings_are_kept(first):
    second = first.replace("1", "3").replace("2", "4")
    assert len(read_trials(saved(f"{first}\n{second}\n"), need_labels=False).model) == 2


@pytest.mark.parametrize("line", ["m {t} {s} {y}", "m {t} {source} {y} {s}", "{source} {y} {s}"])
def test_spoofed_trials_are_counted_and_left_out(line):
    rows = [("f", "A07", "spoof", 9.5), ("t", "bonafide", "target", 1.5)]
    rows += [("g", "A08", "spoof", 8.5), ("u", "bonafide", "nontarget", 0.5)]
    text = "".join(line.format(t=t, source=a, y=y, s=s) + "\n" for t, a, y, s in rows)
    with pytest.warns(ScorenormWarning, match="2 of 4 trials are labelled `spoof`"):
        scores = read_scores(saved(text))
    assert (scores.score.tolist(), scores.label.tolist()) == ([1.5, 0.5], [1, 0])
    assert "f" not in scores.test_ids


@pytest.mark.parametrize(
    "text", ["0.5\n-0.25\n0.75\n", "cos\n.5\n-.25\n.75\n", "0,5\n-0,25\n0,75\n"]
)
def test_bare_scores(text):
    scores = read_scores(saved(text))
    assert scores.is_bare and scores.score.tolist() == [0.5, -0.25, 0.75]


@pytest.mark.parametrize(
    "text",
    [
        "model-id phrase-id enroll-file-id1 enroll-file-id2\nm 07 u v\n",
        "model-id phrase-id gender enroll-file-id1 enroll-file-id2\nm 07 f u v\n",
        "model-id enroll-file-ids ...\nm u v\n",
        "model-id enroll-file-ids\nm u v\n",
    ],
)
def test_enrolment_lists_of_sdsv(text):
    assert read_enrolment(saved(text)) == {"m": ["u", "v"]}


IDS = ["17/x/1.wav", "17/y/2.wav", "23/x/1.wav"]


@pytest.mark.parametrize(
    "text",
    [
        "segmentid\tsubjectid\tgender\n{0}\t17\tmale\n{1}\t17\tmale\n{2}\t23\tfemale\nz\t\t\n",
        "recording,speaker-id,room\n{0},17,a\n{1},17,b\n{2},23,a\n",
        "id,file,speaker\n0,{0},17\n1,{1},17\n2,{2},23\n",
        "17 {0} {1}\n23 {2}\n",
        "17\t{0} {1}\n23\t{2}\n",
        "17 {0}\n17 {1}\n23 {2}\n",
        "Corpus ID\tFace ID\tGender\tNationality\n17\tA_B\tm\tNew Zealand\n23\tC_D\tf\tUSA\n",
        "Corpus ID ,Face ID ,Gender ,Set \n17 ,n1 ,m ,x \n23 ,n2 ,f ,x \n",
        "; gender: F or M\n;ID |SEX| NAME\n17 | M | A|B\n23 | F | C\n",
        "ID AGE GENDER REGION\n17 30 M South England\n23 40 F\n",
        "speaker,age\n17,30\n23,40\n",
        "17 m\n23 f\n40 f\n",
    ],
)
def test_speakers_layouts(text):
    known = read_speakers(saved(text.format(*IDS)), IDS)
    assert [known[name].speaker for name in IDS] == ["17", "17", "23"]
    if "ender" in text:
        assert [known[name].gender for name in IDS] == ["m", "m", "f"]


def test_a_table_by_speaker_finds_the_speaker_at_the_start_of_an_id_or_of_a_folder():
    ids = ["s1-a-1", "/data/s10/x/1.wav", "wav/s1_2.wav", "s100-1", "x/s1/s10/1.wav"]
    known = read_speakers(saved("speaker,age\ns1,30\ns10,40\n"), ids)
    assert {name: info.speaker for name, info in known.items()} == dict(
        zip(ids, ["s1", "s10", "s1"], strict=False)
    )
    assert known[ids[1]].columns == {"age": "40"}


def test_a_table_keeps_its_other_columns_and_several_files_are_one():
    both = saved("id,speaker,SNR,cond\nu,s,12.5,phone\n", "a") + " + " + saved("v s\n", "b")
    known = read_speakers(both)
    assert (known["u"].columns, known["u"].condition, known["v"].speaker) == (
        {"SNR": "12.5"},
        "phone",
        "s",
    )
    assert has_conditions("a")
    assert not has_conditions(saved("id,speaker,note\nu,s,bad condition\n"))


def test_an_accent_that_is_stored_in_two_ways_is_one_speaker():
    known = read_speakers(saved("u Ren\u00e9\nv Rene\u0301\n"))
    assert known["u"].speaker == known["v"].speaker


def test_utterances_and_chapters_as_speakers_are_pointed_out():
    with pytest.warns(ScorenormWarning, match="each their own speaker"):
        read_speakers(saved("u u\nv v\n"))
    with pytest.warns(ScorenormWarning, match="reader-chapter") as caught:
        read_speakers(saved("19-198-0 19-198\n19-227-0 19-227\n26-495-0 26-495\n", "utt2spk"))
    advice = str(caught[0].message).split("`")[-2]
    subprocess.run(f"{advice} > readers", shell=True, check=True)
    assert [info.speaker for info in read_speakers("readers").values()] == ["19", "19", "26"]


@pytest.mark.parametrize("reader", [read_scores, read_speakers, read_enrolment, read_vectors])
def test_one_huge_line_is_refused_without_holding_it(reader):
    Path("file").write_bytes(b"0.25 " * 12_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(ScorenormError, match="a line has over"):
            reader("file")
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


def longer(top, line):
    """Twelve trials with numeric ids `i` and `j`, a gender `g`, and row numbers `n` with gaps."""
    rows = [
        line.format(
            m=f"m{k % 2}", t=f"t{k}", i=70 + k % 2, j=90 - k, s=k / 8, y=int(k % 3 == 0),
            w="target" if k % 3 == 0 else "nontarget", g=k % 2, k=k, n=3 * k + 5, back=11 - k,
        )
        for k in range(12)
    ]  # fmt: skip
    return saved("\n".join([top, *rows, ""]))


@pytest.mark.parametrize(
    ("top", "line", "tests"),
    [
        ("a,b,target", "{m},{t},{w}", "t0"),
        ("left right target", "{m} {t} {w}", "t0"),
        ("model,test,result", "{m},{t},{w}", "t0"),
        ("target,probe,genuine", "{m},{t},{y}", "t0"),
        ("spk1,spk2,y,cond", "{i},{j},{y},c{k}", "90"),
        ("spk1,spk2,y,remark", "{i},{j},{y},r{k}", "90"),
        ("", "{k} {i} {j} {w}", "90"),
    ],
)
def test_longer_trial_lists(top, line, tests):
    trials = read_trials(longer(top, line))
    assert trials.target.tolist() == [True, False, False] * 4
    assert (len(trials.model_ids), trials.test_ids[0]) == (2, tests)


@pytest.mark.parametrize(
    ("top", "line", "tests"),
    [
        ("Scores of run 3\nmodel test score label", "{m} {t} {s} {y}", ["t0"]),
        ("Scores in 2024 only\nleft right sim y", "{m} {t} {s} {y}", ["t0"]),
        ("model,test,score,genuine", "{m},{t},{s},{y}", ["t0"]),
        ("system,file1,file2,sim,threshold,label", "x,{m},{t},{s},0.5,{y}", ["t0"]),
        ("a,b,cond,room,score,label", "{i},{j},c{g},r{k},{s},{y}", ["90"]),
        ("score,label,cond,gender", "{s},{y},c{g},f", []),
        ("key,score,label", "{t},{s},{y}", []),
        ("", "{t} {s} {w}", []),
        ("", "{k},{s},{y}", []),
    ],
)
def test_longer_score_files(top, line, tests):
    scores = read_scores(longer(top, line))
    assert scores.score.tolist() == [k / 8 for k in range(12)]
    assert (scores.label.tolist(), scores.test_ids[:1]) == ([1, 0, 0] * 4, tests)


@pytest.mark.parametrize("heading", ["gender", "sameGender", "is_correct", "result", "fold"])
def test_other_columns_of_1_and_0_are_not_labels(heading):
    assert read_scores(longer(f"file1,file2,score,{heading}", "{m},{t},{s},{g}")).label is None


def test_row_numbers_are_not_bobs_claimed_speakers():
    scores = read_scores(longer("", "{k} {g}0 {j} {s}"))
    assert (scores.label, scores.model_ids) == (None, ["00", "10"])


@pytest.mark.parametrize(
    ("top", "line"),
    [
        ("model,test,duration,label", "{m},{t},{s},{y}"),
        ("pair_id,model,test,label", "{j},{m},{t},{y}"),
        ("", "{n} {m} {t} {w}"),
        ("", "{back} {m} {t} {y}"),
        ("", "{k} {j} {y}"),
        ("", "{k} {y}"),
    ],
)
def test_a_key_with_other_numbers_has_no_scores(top, line):
    with pytest.raises(ScorenormError, match="Name their roles"):
        read_scores(longer(top, line))


def test_numbered_bare_scores_must_be_in_order():
    assert read_scores(longer("id,score", "{k},{s}")).is_bare
    with pytest.raises(ScorenormError, match="set `columns` to skip,score"):
        read_scores(longer("id,score", "{back},{s}"))
    assert read_scores("file", columns="skip,score").score[-1] == 11 / 8


@pytest.mark.parametrize(
    "text",
    [
        "model,utterance\nm,u\nm,v\n",
        "speaker\tfiles\nm\tu v\n",
        "segmentid modelid\nu m\nv m\n",
        "modelid,subjectid,segmentid,gender\nm,,u,f\nm,,v,f\n",
        "model_id,speaker,take\nm,s,u\nm,s,v\n",
    ],
)
def test_enrolment_tables(text):
    assert read_enrolment(saved(text)) == {"m": ["u", "v"]}


def test_an_enrolment_table_must_show_its_utterances():
    with pytest.raises(ScorenormError, match="Name it `utterance`"):
        read_enrolment(saved("model_id,site,take\nm,s,u\n"))
    assert read_enrolment(saved("model_id,site,utterance\nm,s,u\n")) == {"m": ["u"]}


@pytest.mark.parametrize("names", ["actual,label", "target,label", "first,second"])
def test_two_columns_of_labels_that_differ_are_not_guessed(names):
    path = longer(f"model,test,score,{names}", "{m},{t},{s},{g},{w}")
    with pytest.raises(ScorenormError, match="several ways"):
        read_scores(path)
    assert read_scores(path, columns="model,test,score,label").label.tolist() == [0, 1] * 6


def test_a_second_column_of_scores_is_pointed_out():
    with pytest.warns(ScorenormWarning, match="from the column 'cosine', not from 'plda'"):
        scores = read_scores(longer("model,test,plda,cosine", "{m},{t},{k}.5,{s}"))
    assert scores.score[-1] == 11 / 8


def test_numbered_tests_of_the_model_0_are_not_row_numbers_and_labels():
    scores = read_scores(longer("", "{k} 0 {s}"))
    assert (scores.label, scores.test_ids) == (None, ["0"])
