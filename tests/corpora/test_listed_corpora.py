"""The readers that take a list of files: csv and kaldi."""

import json
import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorenorm.corpora.kaldi_pipes import PipeSource, source_of
from scorenorm.corpora.manifest import Utterance
from scorenorm.corpora.readers import read_corpus
from scorenorm.errors import ScorenormError
from scorenorm.protocols.segments import Segment, utterance_from_json
from scorenorm.protocols.trials import Side


@pytest.fixture(scope="module")
def root(tree):
    return tree("a/1.wav", "b/1.flac", "call.sph")


@pytest.fixture(scope="module")
def csv(root):
    def read(text):
        (root / "list.csv").write_text(text)
        return read_corpus("csv", root / "list.csv")

    return read


def test_csv_with_every_column(csv, root):
    manifest = csv(
        "ID;File;Speaker;Sex;Session;Channel;Start;End;Transcript;Condition;Role\n"
        "007;call.sph;NA;Female;s1;B;0:01:01,5;70;one  two;Phone;Train\n"
    )
    path = f"{root}/call.sph"
    row = Utterance("007", "NA", "s1", path, "f", 2, 61.5, 70, "one two", "phone", "enrol")
    assert manifest.utterances == [row._replace(columns=(("Session", "s1"), ("Channel", "B")))]


def test_other_columns_reach_the_trials(csv):
    rows = csv(
        "path,speaker,start,end,SNR,room\ncall.sph,a,0,1,10,hall\ncall.sph,a,1,4,30,car\n"
    ).utterances
    stored = [utterance_from_json(json.loads(json.dumps(row))) for row in rows]
    assert stored == rows
    side = Side.of([Segment.of("first", stored[:1]), Segment.of("both", stored)])
    assert side.columns == {"SNR": ["10", "25.0"], "room": ["hall", "car"]}
    assert utterance_from_json(list(rows[0][:15])) == rows[0]._replace(columns=())  # format 1


def test_csv_defaults(csv, root):
    assert csv("path,speaker\n./a/1.wav,a\n").utterances == [
        Utterance("a/1.wav", "a", "a/1.wav", f"{root}/a/1.wav")
    ]
    rows = csv("path,speaker,start,duration,gender\ncall.sph,a,0,2,\ncall.sph,a,2,1,m\n").utterances
    assert [(row.end, row.gender) for row in rows] == [(2, "m"), (3, "m")]


@pytest.mark.parametrize(
    ("written", "warnings"),
    [(r"B\1.FLAC", 0), ("b/1.wav", 0), (r"C:\My data\b\1.flac", 1), ("/old/b/1.flac", 1)],
)
def test_paths_from_another_machine(csv, root, written, warnings):
    manifest = csv(f"path,speaker\n{written},b\n")
    assert manifest.utterances[0].path == f"{root}/b/1.flac"
    assert len(manifest.left_out) == warnings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\na/1.wav,a\nc/1.wav,c", "line 3: no audio file for 'c/1.wav'"),
        ("\n/x/call.sph,a\n/y/call.sph,b", "line 2: no audio file"),
        ("\na/1.wav,", "line 2: `speaker` is blank"),
        (",id\na/1.wav,a,x\nb/1.flac,b,x", "recur: 'x'"),
        (",channel\ncall.sph,a,0\ncall.sph,b,1", "line 2: channel 0 beside channel 1"),
        (",channel\ncall.sph,a,north", "line 2: 'north' is not a channel"),
        (",start,end\ncall.sph,a,5,2", "line 2: it ends at 2 s"),
        (",start,end\ncall.sph,a,NaN,2", "line 2: `start` is blank"),
        (",start,stop,duration\ncall.sph,a,0,48000,3", "not in samples"),
        (",role\ncall.sph,a,unknown", "line 2: 'unknown' is not a role"),
        (",gender\na/1.wav,a,f\nb/1.flac,a,m", "'a' is f in 'a/1.wav' but m in 'b/1.flac'"),
        ("\n", "a header but no rows"),
    ],
)
def test_a_csv_fault_is_located(csv, text, message):
    with pytest.raises(ScorenormError, match=message):
        csv(f"path,speaker{text}")


SENTENCES = ['"It opens.', "Plain.", 'It closes."', '"Hi," she said.', 'A 5" nail.', '"', '""']
VOICE_GENDERS = {"male_masculine": "m", "female_feminine": "f", "Male.": "m", "other": "", "": ""}
VOICE_GENDERS |= dict.fromkeys(["intersex", "transgender", "non-binary", "do_not_wish_to_say"], "")


@given(
    st.lists(st.tuples(st.sampled_from(SENTENCES), st.sampled_from([*VOICE_GENDERS])), min_size=1),
    st.permutations(["sentence", "gender", "age"]),
)
def test_common_voice(tree, said, order):
    rows = [
        {"client_id": f"c{n}", "path": f"{n:03}.mp3", "sentence": text, "gender": gender, "age": ""}
        for n, (text, gender) in enumerate(said)
    ]
    header = ["client_id", "path", *order]
    lines = [header, *([row[name] for name in header] for row in rows)]
    text = {"validated.tsv": "".join("\t".join(cells) + "\n" for cells in lines)}
    root = tree(*(f"clips/{row['path']}" for row in rows), text=text)
    manifest = read_corpus("csv", root / "validated.tsv")
    assert not manifest.left_out
    assert [(row.id, row.text, row.gender) for row in manifest.utterances] == [
        (row["path"], row["sentence"].replace('""', ""), VOICE_GENDERS[row["gender"]])
        for row in rows
    ]


@pytest.mark.parametrize("separator", ",\t")
def test_a_quoted_cell_may_span_lines_but_not_rows(csv, separator):
    spanning = 'path|speaker|text\na/1.wav|a|"one\ntwo"\n'.replace("|", separator)
    assert [row.text for row in csv(spanning).utterances] == ["one two"]
    swallowing = 'path,speaker,text\na/1.wav,a,"one\nb/1.flac,b,two"\n'
    if separator == "\t":  # an editor has stripped the tabs of the empty last column
        swallowing = swallowing.replace("text", "text,age").replace(",", "\t")
        assert [row.text for row in csv(swallowing).utterances] == ['"one', 'two"']
        return
    with pytest.raises(ScorenormError, match="line 2: a quote opens"):
        csv(swallowing)


def test_audio_says_where_the_paths_start(csv, root):
    with pytest.raises(ScorenormError, match="Set `audio`"):
        csv("path,speaker\n1.flac,b\n")
    manifest = read_corpus("csv", root / "list.csv", audio=root / "b")
    assert manifest.utterances[0].path == f"{root}/b/1.flac"


def test_likely_slips_are_pointed_out(csv):
    notes = csv("path,speaker,sesion,age\na/1.wav,Ann,1,30\nb/1.flac,ann,1,30\n").left_out
    assert len(notes) == 1
    assert "Did you mean `session`" in notes[0].reason


def test_listed_rows_that_overlap_go_whole(csv):
    rows = "x,call.sph,a,1,0,5\ny,call.sph,b,1,4,6\nz,call.sph,c,2,0,6\n"
    manifest = csv(f"id,path,speaker,channel,start,end\n{rows}")
    assert [row.id for row in manifest.utterances] == ["z"]
    assert [note.name for note in manifest.left_out] == ["x", "y"]


KALDI = {
    "wav.scp": "r1 sph2pipe -f wav -p -c 2 audio/call.sph |\nr2 audio/b/video/1.wav\n",
    "segments": "u2 r2 1 -1\nu1 r1 0.5 2\nu3 r1 3 4\n",
    "utt2spk": "u1 a\nu2\tb\n",
    "text": "u2\nu1 HELLO THERE\n",
    "spk2gender": "a f\n",
}


def kaldi_recipe(tree, **changed):
    text = {f"s5/data/dev/{name}": content for name, content in (KALDI | changed).items()}
    return tree("s5/audio/call.sph", "s5/audio/b/video/1.wav", text=text)


def test_kaldi(tree, monkeypatch):
    monkeypatch.chdir(kaldi_recipe(tree))
    manifest = read_corpus("kaldi", Path("s5/data/dev"))
    assert manifest.utterances == [
        Utterance("u1", "a", "r1", "s5/audio/call.sph", "f", 2, 0.5, 2, "HELLO THERE"),
        Utterance("u2", "b", "video", "s5/audio/b/video/1.wav", "", 0, 1, math.inf),
    ]
    assert [note.name for note in manifest.left_out] == ["u3"]


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"utt2spk": "u9 a"}, "segments: no line for 'u9'"),
        ({"utt2spk": "u1 a\nu1 b"}, "line 2: 'u1' is listed twice"),
        ({"utt2spk": "u1 a b"}, "line 1: expected `utterance speaker`"),
        ({"wav.scp": "r1 audio/call.sph"}, "wav.scp: no line for 'r2'"),
        ({"wav.scp": "r1 gone.wav\nr2 gone.wav"}, "no audio file for 'gone.wav'"),
        ({"segments": "u1 r1 3 2\nu2 r2 0 1"}, "`end` must come after `start`.*'u1'"),
    ],
)
def test_a_kaldi_fault_is_located(tree, changed, message):
    with pytest.raises(ScorenormError, match=message):
        read_corpus("kaldi", kaldi_recipe(tree, **changed) / "s5/data/dev")


def test_segments_count_from_a_trim_and_one_file_is_one_session(tree):
    text = {
        "wav.scp": "r1 sox a.wav -t wav - trim 10 5 |\nr2 sox a.wav -t wav - trim 20 5 |\n",
        "segments": "u1 r1 1 2\nu2 r2 3 -1\n",
        "utt2spk": "u1 ann\nu2 ann\n",
        "utt2gender": "u1 f\n",
    }
    rows = read_corpus("kaldi", tree("a.wav", text=text)).utterances
    assert [(row.session, row.gender, row.start, row.end) for row in rows] == [
        ("r1", "f", 11, 12),
        ("r1", "f", 23, 25),
    ]


@pytest.mark.parametrize(("parts", "warning"), [(3, "their own speaker"), (2, "chapter"), (1, "")])
def test_speakers_that_are_utterances_or_chapters_get_a_warning(tree, parts, warning):
    ids = [f"{reader}-{chapter}-{n}" for reader in (19, 26) for chapter in (198, 227) for n in "01"]
    files = {name: "/".join([*name.split("-")[:2], f"{name}.flac"]) for name in ids}
    text = {
        "wav.scp": "".join(f"{name} flac -c -d -s {file} |\n" for name, file in files.items()),
        "utt2spk": "".join(f"{name} {'-'.join(name.split('-')[:parts])}\n" for name in ids),
    }
    manifest = read_corpus("kaldi", tree(*files.values(), text=text))
    assert [warning in note.reason for note in manifest.left_out] == [True] * bool(warning)
    if not warning:  # as advised
        assert len({(row.speaker, row.session) for row in manifest.utterances}) == 4


DECODING = {
    "/opt/sph2pipe -f wav -p -c 1 {}|": (1, ""),
    "flac -c -d -s {} |": (0, ""),
    "sox {} -t wav -r 8k -b 16 - remix 2 |": (2, "8k"),
    "sox -t sph {} -c 1 -t wavpcm - rate 16000 |": (0, "16000"),
    "ffmpeg -v 8 -i {} -f wav -acodec pcm_s16le - 2>/dev/null |": (0, ""),
    "sph2pipe -f wav -c 2 {} | sox -t wav - -r 16000 -t wav - |": (2, "16000"),
    "ffmpeg -threads 1 -i {} -ar 8000 -map_channel 0.0.1  -f wav -threads 1 pipe:1 |": (2, "8000"),
    "sph2pipe {} -f wav -c 2 -p | ffmpeg -threads 1 -i pipe:0 -f wav pipe:1 |": (2, ""),
    "ffmpeg -i {} -af 'pan=mono|c0=c0' -f wav - |": (1, ""),
    "sox {} -t wav - trim 1.5 |": (0, "", 1.5),
    "sox {} -t wav - trim 1:00.1 0.2 remix 2 |": (2, "", 60.1, 60.3),
    "sox {} -t wav - rate 8k trim 2 =5 |": (0, "8k", 2, 5),
    "sph2pipe -f wav -t 10:14 {} | sox -t wav - -t wav - trim 1 9 |": (0, "", 11, 14),
    "ffmpeg -ss 5 -i {} -t 2 -f wav - |": (0, "", 5, 7),
    "ffmpeg -i {} -ss 5 -to 6 -f wav - |": (0, "", 5, 6),
}


@given(
    st.sampled_from(sorted(DECODING)), st.from_regex(r"[a-z/][a-z0-9 /._-]{0,20}", fullmatch=True)
)
def test_the_file_is_taken_out_of_a_decoding_pipe(command, name):
    written = f"'{name}'" if " " in name else name
    assert source_of(command.format(written), "") == PipeSource(name, *DECODING[command])


@pytest.mark.parametrize(
    "entry",
    [
        "touch ran |",
        "cat a.wav; touch ran |",
        "sox a.wav -t wav - speed 0.9 |",
        "sox a.wav b.wav -t wav - |",
        "sox -r 9000 a.wav -t wav - |",
        "sox a.wav -e u-law -t wav - |",
        "sox a.wav -t wav - trim 0 8000s |",
        "sox a.wav -t wav - trim 1 -2 |",
        "sox a.wav -t wav - trim 1 2 3 |",
        "sox a.wav -t wav - trim 1 trim 2 |",
        "ffmpeg -ss 5 -i a.m4a -to 9 -f wav - |",
        "ffmpeg -t 9 -i a.m4a -ss 5 -f wav - |",
        "ffmpeg -i a.m4a -map_channel 0.0.1 -map_channel 0.0.0 -f wav - |",
        "flac -cd a.flac | wav-reverberate - - |",
        "sox - -t wav - |",
        "sox 'a.wav -t wav - |",
        "|",
    ],
)
def test_a_pipe_that_does_more_is_refused(entry):
    with pytest.raises(ScorenormError, match="here: commands are never run"):
        source_of(entry, "here")


@pytest.mark.parametrize(
    ("header", "times"),
    [("offset,duration", "2,3"), ("onset,offset", "2,5"), ("offset,end", "2,5")],
)
def test_an_offset_is_a_start_or_an_end(csv, header, times):
    [row] = csv(f"path,speaker,{header}\ncall.sph,s,{times}\n").utterances
    assert (row.start, row.end) == (2, 5)
