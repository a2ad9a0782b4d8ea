"""STM, RTTM and Hub-4."""

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from scorenorm.corpora.readers import read_corpus
from scorenorm.corpora.survey import survey
from scorenorm.errors import ScorenormError
from scorenorm.store.digests import FileCache

from memory import peak_bytes


def columns(manifest, *names):
    return [tuple(getattr(row, name) for name in names) for row in manifest.utterances]


@pytest.fixture(scope="module")
def read(tree):
    root = tree("show.sph", "deep/er/Other.Mix.wav")

    def read(format, text):
        (root / "list").write_text(text)
        return read_corpus(format, root / "list")

    return read


def test_stm(read):
    manifest = read(
        "stm",
        ';; LABEL "F2" "Telephone"\n'
        "show A ann 0.5 2 <o,f2,female> good evening\n"
        "show A inter_segment_gap 2 3 <o,,unknown>\n"
        "show A bob 3 4 <o,f0,male> IGNORE_TIME_SEGMENT_IN_SCORING\n"
        "show B bob 1 2,5 hello\n"
        "show B bob 3 3\n"
        "other.mix.sph 1 ann 0 1\n",
    )
    assert columns(manifest, "id", "speaker", "gender", "channel", "end", "condition", "text") == [
        ("Other.Mix-00000000-00001000", "ann", "f", 1, 1, "", ""),
        ("show-00000500-00002000", "ann", "f", 1, 2, "telephone", "good evening"),
        ("show-2-00001000-00002500", "bob", "", 2, 2.5, "", "hello"),
    ]
    assert [note.reason for note in manifest.left_out] == ["it has no length"]


def test_overlap_is_cut_out_and_noted(read):
    manifest = read("stm", "show 1 ann 0 9 a\nshow 1 bob 3 4 b\nshow 1 cy 8.99 10 c\n")
    assert columns(manifest, "speaker", "start", "end", "text") == [
        ("ann", 0, 3, ""),
        ("ann", 4, 9, ""),
        ("cy", 8.99, 10, "c"),
    ]
    assert [note.name for note in manifest.left_out] == [
        "show-00000000-00009000",
        "show-00003000-00004000",
    ]


TURNS = st.tuples(st.sampled_from(["ann", "bob", "cy"]), st.integers(0, 30), st.integers(1, 9))


@given(st.lists(TURNS, unique=True), st.sampled_from(["stm", "rttm"]))
def test_exactly_the_seconds_with_one_voice_remain(read, turns, format):
    turns = [*turns, ("ann", 50, 1)]
    line = {"stm": "show 1 {0} {1} {3}\n", "rttm": "SPEAKER show 1 {1} {2} <NA> <NA> {0} <NA>\n"}
    manifest = read(format, "".join(line[format].format(*t, t[1] + t[2]) for t in turns))
    voices = [{who for who, at, length in turns if at <= t < at + length} for t in range(60)]
    assert sorted(
        (second, row.speaker)
        for row in manifest.utterances
        for second in range(int(row.start), int(row.end))
    ) == [(second, *who) for second, who in enumerate(voices) if len(who) == 1]


def test_rttm(read):
    manifest = read(
        "rttm",
        "SPEAKER show 0 0.1 0.2 <NA> <NA> ann <NA> <NA>\n"
        "SPEAKER show 0 1 1 <NA> <NA> <NA> <NA>\n"
        "LEXEME show 0 0.1 0.2 hi lex ann 0.5\n"
        "SPKR-INFO show 0 <NA> <NA> <NA> adult_female ann <NA>\n",
    )
    assert columns(manifest, "speaker", "gender", "channel", "end") == [("ann", "f", 0, 0.3)]
    assert [note.reason for note in manifest.left_out] == ["its speaker is unknown"]


def meetings(tree, casts, **options):
    """`casts` has each recording's labels, as in "a b, a c"."""
    casts = [cast.split() for cast in casts.split(",")]
    lines = [
        f"SPEAKER r{number} 1 {start} 1 <NA> <NA> {label} <NA>\n"
        for number, cast in enumerate(casts)
        for start, label in enumerate(cast)
    ]
    root = tree(*(f"r{n}.wav" for n in range(len(casts))), text={"all.rttm": "".join(lines)})
    manifest = read_corpus("rttm", root, **options)
    return len(set(columns(manifest, "speaker"))), " ".join(n.reason for n in manifest.left_out)


@pytest.mark.parametrize(
    ("casts", "speakers", "advice"),
    [
        ("SPEAKER_00, SPEAKER_00", 2, "global"),
        ("spk00 spk01, spk00 spk01, spk00 spk02", 6, "global"),
        ("spk00 spk02, spk00 spk01 spk04", 5, "global"),
        ("S1 S2, S1, S2 S3, S1 S2 S3", 8, "global"),
        ("Speaker_A Speaker_B, Speaker_B Speaker_A", 4, "global"),
        ("1 2, 1 2 3, 7", 6, "global"),
        ("agent customer, agent customer", 4, "global"),
        ("ann spk1, spk0 ann, spk0 spk1", 5, "global"),
        ("spk0 spk1, spk2 spk3, spk0 spk3, spk1 spk2", 4, "local"),
        ("spk1 spk17, spk1 spk18, spk1 spk19", 4, "local"),
        ("spk7, spk7", 1, "local"),
        ("spk0, spk7", 2, None),
        ("ann bob, ann bob", 2, None),
        ("İ, İ", 1, None),
    ],
)
def test_labels_that_are_local_to_a_recording(tree, casts, speakers, advice):
    found, warning = meetings(tree, casts)
    assert found == speakers
    assert f"set `speaker_labels: {advice}`" in warning if advice else not warning
    labels = casts.replace(",", "").split()
    assert meetings(tree, casts, speaker_labels="local") == (len(labels), "")
    assert meetings(tree, casts, speaker_labels="global") == (len(set(labels)), "")


@pytest.mark.parametrize(
    ("first", "second", "channels", "warned"),
    [
        ("a", "B", [1, 2], False),
        ("ch1", "CH2", [1, 2], False),
        ("0", "1", [1, 2], True),
        ("h01", "h02", [0, 0], False),
        ("1", "far-field", [0, 0], False),
    ],
)
def test_any_word_is_a_channel(read, first, second, channels, warned):
    manifest = read("stm", f"show {first} ann 0 1\nshow {second} bob 1 2\n")
    assert [row.channel for row in manifest.utterances] == channels
    assert len(manifest.left_out) == warned


def test_channel_0_in_some_recordings_only_gets_a_warning(read):
    manifest = read("stm", "other.mix 0 ann 0 1\nshow 1 bob 1 2\n")
    assert [row.channel for row in manifest.utterances] == [0, 1]
    assert "If yours count from 0" in manifest.left_out[0].reason


def test_two_sides_on_a_mono_file_are_a_mix(tmp_path):
    for name, channels in (("mono", 1), ("stereo", 2)):
        soundfile.write(tmp_path / f"{name}.wav", np.zeros((800 * 6, channels)), 800)
        (tmp_path / f"{name}.stm").write_text(f"{name} A ann 0 3\n{name} B bob 2 5\n")
    options = {"subsets": [], "audio": None, "files_per_speaker": None, "degrade": [], "seed": 0}
    cache = FileCache(tmp_path / "cache.json", "")
    manifest = survey([str(tmp_path)], cache, format="stm", skip_unreadable=False, **options)
    assert columns(manifest, "session", "speaker", "channel", "start", "end") == [
        ("mono", "ann", 1, 0, 2),
        ("mono", "bob", 1, 3, 5),
        ("stereo", "ann", 1, 0, 3),
        ("stereo", "bob", 2, 2, 5),
    ]
    assert "read as a mix" in manifest.left_out[-1].reason


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("stm", "show 1 ann 0\n", "line 1: expected `file channel"),
        ("stm", "\nshow 1 ann 5 2\n", "line 2: it ends at 2 s"),
        ("stm", "show 1 ann lee 0 2\n", "line 1: 'lee' is no time"),
        ("stm", "gone 1 ann 0 1\n", "no audio file for 'gone'. Set `audio`"),
        ("stm", "show 1 a 0 1 <o,f0,male>\nshow 1 a 1 2 <o,f0,female>\n", "'a' is m in .* but f"),
        ("rttm", "SPEAKER show 1 0 1 <NA> <NA> Ann Lee <NA>\n", "line 1: .*none in names"),
        ("stm", "show 1 ann 0 1e308\n", "line 1: '1e308' is no time"),
        ("rttm", "SPEAKER show 1 0 -1 <NA> <NA> ann <NA>\n", "'-1' is no time"),
        ("hub4", "<episode>\n<turn speaker=a startTime=0>\n</turn>", "line 2: <turn> lacks"),
        ("hub4", "<episode>\n<turn speaker=a startTime=0 endTime=1>\nso", "line 2: the file ends"),
    ],
)
def test_a_fault_is_located(read, format, text, message):
    with pytest.raises(ScorenormError, match=message):
        read(format, text)


def test_two_recordings_of_one_name_are_not_guessed_between(tree):
    root = tree("x/show.wav", "y/show.wav", text={"a.stm": "show 1 ann 0 1"})
    with pytest.raises(ScorenormError, match="could be"):
        read_corpus("stm", root)
    assert columns(read_corpus("stm", root, audio=root / "y"), "path") == [(f"{root}/y/show.wav",)]


SHOW_1996 = """<Episode Filename=a960610.sph Program="News > Views">
<Section S_time=0 E_time=40 Type=Story>
<Segment S_time=0 E_time=10 Speaker="Renée" Mode=Planned Fidelity=High>
good {breath}
<Sync Time=4>
<Comment Text="a cough">
evening
</Segment>
<Background Time=10 Type=Music Level=Low>
<Segment S_time=10 E_time=20 Speaker=Announcer_1 Mode=Planned Fidelity=High>
</Segment>
<Background Time=20 Type=Music Level=Off>
<Segment S_time=20 E_time=30 Speaker=Renée Mode=Spontaneous Fidelity=Low>
<Overlap S_time=28 E_time=30>
</Overlap>
</Segment>
</Section>
</Episode>
"""


def test_hub4_1996(tree):
    text = {
        "a960610_.txt": SHOW_1996,
        "doc/list.sgml": '<Speaker_list>\n<Speaker Name="Renée" Sex=Female>\n</Speaker_list>',
        "doc/manual.txt": f"For example:\n{SHOW_1996}",
    }
    manifest = read_corpus("hub4", tree(text=text, encoding="latin-1"), audio=tree("1/A960610.SPH"))
    assert columns(manifest, "speaker", "gender", "start", "end", "condition", "text") == [
        ("Renée", "f", 0, 10, "clean", "good evening"),
        ("a960610/Announcer_1", "", 10, 20, "music", ""),
        ("Renée", "f", 20, 28, "telephone", ""),
    ]


@given(st.sampled_from(["", '"', "'"]), st.sampled_from([" ", "\n"]), st.permutations(range(4)))
def test_hub4_1997_however_attributes_are_written(tree, quote, gap, order):
    def show(sex):
        pairs = [("speaker", "{0}"), ("spkrtype", sex), ("startTime", "{1}"), ("endTime", "{2}")]
        turn = gap.join(f"{pairs[n][0]}={quote}{pairs[n][1]}{quote}" for n in order)
        turn = f"<turn {turn}>\n<time sec=1>\n^Rome\n</turn>\n"
        return f"<episode>{turn.format('Ann', 0, 1)}{turn.format('spkr_1', 1, 2)}</episode>"

    root = tree("x.sph", "y.sph", text={"x.sgml": show("female"), "y.sgml": show("male")})
    manifest = read_corpus("hub4", root)
    assert columns(manifest, "speaker", "gender", "session", "end", "text") == [
        ("Ann", "", "x", 1, "Rome"),
        ("x/spkr_1", "f", "x", 2, "Rome"),
        ("Ann", "", "y", 1, "Rome"),
        ("y/spkr_1", "m", "y", 2, "Rome"),
    ]
    assert "both sexes" in manifest.left_out[0].reason


@pytest.mark.parametrize(("format", "name"), [("stm", "a"), ("rttm", "a"), ("hub4", "a.txt")])
def test_one_huge_line_is_refused_without_holding_it(tmp_path, format, name):
    def refused():
        with pytest.raises(ScorenormError, match="over 10,000,000 characters"):
            read_corpus(format, tmp_path / name)

    (tmp_path / name).write_bytes(b"<a> " * 15_000_000)
    assert peak_bytes(refused) < 40e6
