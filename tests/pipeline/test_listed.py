import pytest

from scorenorm.corpora.manifest import Utterance
from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.pipeline.stages.listed import list_trials
from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.store.artifact import Artifact, write_artifact

pytestmark = pytest.mark.filterwarnings("error")

SPEAKERS = "id,speaker,gender,duration\n" + "".join(
    f"{speaker}{n},{speaker.upper()},f,{n}\n" for speaker in "xyz" for n in (1, 2, 3)
)
PAIRS = "1 x1 x2\n0 x1 y2\n1 y1 y2\n"
GRID = "".join(f"{int(m[0] == t[0])} {m} {t}\n" for m in ("x1", "y1") for t in ("x2", "y2", "z2"))


@pytest.fixture
def run(tmp_path):
    def run(trials, speakers=SPEAKERS, enrolment=None, utterances=None, open_set=False):
        files = {"trials": trials, "speakers": speakers, "enrolment": enrolment}
        for name, text in files.items():
            (tmp_path / name).write_text(text or "")
        with write_artifact(tmp_path / "manifest.npz") as out:
            out.json("utterances", utterances)
        manifest = utterances and Artifact(tmp_path / "manifest.npz")
        paths = {name: text and str(tmp_path / name) for name, text in files.items()}
        with write_artifact(tmp_path / "out.npz") as out:
            list_trials(out, manifest=manifest, columns=None, open_set=open_set, **paths)
        return Trials.load(Artifact(tmp_path / "out.npz"))

    return run


def test_a_list_keeps_its_order_and_its_repeats(run):
    with pytest.warns(ScorenormWarning, match="repeat"):
        trials = run(PAIRS + "1 x1 x2\n")
    assert trials.model.tolist() == [0, 0, 1, 0]
    assert trials.target.tolist() == [True, False, True, True]
    assert (trials.tests.speakers, trials.tests.seconds) == (["X", "Y"], [2, 2])


def test_models_take_their_speaker_from_their_utterances_or_their_name(run):
    trials = run("1 m x3\n0 m y1\n", enrolment="m x1 x2\nunused y2\n")
    assert (trials.models.speakers, trials.models.seconds) == (["X"], [3])
    assert trials.models.utterances == {"m": ["x1", "x2"]}
    trials = run("1 X x3\n0 X y1\n")
    assert (trials.models.speakers, trials.models.genders) == (["X"], ["f"])


def test_without_labels_target_trials_group_the_ids(run):
    with pytest.warns(ScorenormWarning, match="the 2 groups"):
        trials = run("1 x1 x2\n1 x2 x3\n0 x1 y1\n", speakers=None)
    assert len({*trials.models.speakers, *trials.tests.speakers[:2]}) == 1
    assert trials.tests.speakers[2] != trials.tests.speakers[0]


def test_an_open_set_lists_only_its_targets(run):
    trials = run(GRID + "1 x1 x2\n", open_set=True)
    assert (trials.model.tolist(), trials.test.tolist(), len(trials.tests)) == ([0, 1], [0, 1], 3)


def test_a_corpus_supplies_speakers_and_segments(run, tmp_path):
    names = ["x1", "x2", "y1", "y2"]
    corpus = [Utterance(n, n[0], "s", f"{n}.wav", end=2.0, digest=n) for n in names]
    trials = run("1 x1.wav x2.wav\n0 x1.wav y2\n", speakers=None, utterances=corpus)
    assert (trials.tests.ids, trials.tests.speakers) == (["x2.wav", "y2"], ["x", "y"])
    [model] = load_segments(Artifact(tmp_path / "out.npz"), "enrol")
    assert (model.id, model.pieces[0].utterance) == ("x1.wav", corpus[0])
    corpus[1] = corpus[1]._replace(digest="x1")
    with pytest.raises(ScorenormError, match=r"'x1 x2'.*enrolled on"):
        run(PAIRS, speakers=None, utterances=corpus)


@pytest.mark.parametrize(
    ("trials", "options", "message"),
    [
        ("1 x1 x2\n", {}, "no non-target trial"),
        ("0 x1 y2\n", {}, "no target trial"),
        (PAIRS + "0 x1 w1\n", {}, "no speaker for 1 of 5 ids: 'w1'"),
        (PAIRS + "1 x1 z1\n", {}, "'x1 z1'.*targets between two speakers"),
        (PAIRS, {"enrolment": "x1 x3\n"}, "no enrolment for 1 of 2 ids: 'y1'"),
        ("1 m x2\n0 m z1\n", {"enrolment": "m x1 y1\n"}, "several speakers: 'X', 'Y'"),
        ("1 m x2\n0 m z1\n", {"enrolment": "m x1 x2\n"}, "'m x2'.*enrolled on"),
        (PAIRS, {"open_set": True}, "lacks 1 of these pairs, such as 'y1 x2'"),
        (PAIRS + "0 y1 x2\n", {"open_set": True}, "no speaker is unknown"),
    ],
)
def test_faulty_lists_are_refused(run, trials, options, message):
    with pytest.raises(ScorenormError, match=message):
        run(trials, **options)


@pytest.mark.parametrize(
    ("line", "message"), [("0 x1 x3\n", "within one speaker"), ("1 x1 x1\n", "against itself")]
)
def test_doubtful_trials_run_with_a_warning(run, line, message):
    with pytest.warns(ScorenormWarning, match=message):
        assert len(run(PAIRS + line).target) == 4
