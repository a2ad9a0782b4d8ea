"""`stress`, `augment` and `degrade`, from a config to the stored scores."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from scorenorm.audio.degradations import degrade
from scorenorm.backends.embedded import Embedded, load_raw
from scorenorm.corpora.recordings import recording_of
from scorenorm.errors import ScorenormError
from scorenorm.evaluation.scored_run import Candidate, ScoredRun
from scorenorm.pipeline.workflow.runner import run_with_inputs
from scorenorm.protocols.segments import load_segments
from scorenorm.report.findings import Findings
from scorenorm.report.plots.likelihood_ratios import cross_entropy_by_condition
from scorenorm.report.plots.subject import Subject
from scorenorm.store.jobs import map_inputs

from builders import synthetic_corpus
from networks import spectrum
from running import plan_config
from voices import write_speakers

NET = {"type": "neural", "extractor": "toolkit:embed", "speech": "all"}
GMM = {"type": "gmm_map", "world_components": 4, "world_iterations": 2, "condition_components": 2}
GMM["features"] = {"type": "lpcc", "speech": "all"}
COHORT = {"enrolled": 12, "cohort_speakers": 4}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stress")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_speakers(20)
    (folder / "toolkit.py").write_text(
        "from networks import spectrum\n\ndef embed(samples, rate):\n    return spectrum(samples)\n"
    )
    return folder


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


class Planned:
    """Runs only the jobs that are asked for."""

    def __init__(self, corpus=(), corpora=(), evaluated="c", **keys):
        experiment = {"task": "verification", "corpus": evaluated, "world": "c", "protocol": COHORT}
        experiment |= {"systems": {"net": NET}, "methods": ["none"], "folds": 4} | keys
        corpora = {"c": {"format": "folders", "path": "speech", **dict(corpus)}, **dict(corpora)}
        workflow = plan_config({"corpora": corpora, "experiments": {"e": experiment}})[1]
        self.plan, self.draw = workflow.plan, workflow.draws["e"][0]
        self.entries = {entry["system"]: entry for entry in workflow.scores}

    def entry(self, pair=None, system="net"):
        entry = self.entries[system]
        stressed = {(e["enrol_condition"], e["test_condition"]): e for e in entry["stressed"]}
        return stressed[pair] if pair else entry

    def opened(self, outputs):
        return map_inputs(lambda path: run_with_inputs(self.plan, self.plan.jobs[path]), outputs)

    def scored(self, pair=None, system="net"):
        entry = self.entry(pair, system)
        return ScoredRun(*self.opened([entry[key] for key in ("protocol", "raw", "methods")]))

    def segments(self, role, pair=None):
        return load_segments(self.opened(self.entry(pair)["protocol"]), role)

    def keys(self, rule):
        return {job.key for job in self.plan.jobs.values() if job.rule == rule}


def audio(path):
    return soundfile.read(path, dtype="float32")[0]


def rows_of(segments):
    return [piece.utterance for segment in segments for piece in segment.pieces]


def test_each_side_is_heard_in_its_condition_and_the_main_run_stays_clean():
    planned = Planned(stress=["telephone", "first_0.5s", "clean"])
    pairs = [("clean", "telephone"), ("telephone", "telephone"), ("clean", "first_0.5s")]
    assert [
        (e["enrol_condition"], e["test_condition"]) for e in planned.entry()["stressed"]
    ] == pairs
    assert planned.entry()["raw"] == Planned().entry()["raw"]
    heard = {
        "clean": lambda x: x,
        "telephone": lambda x: degrade(x, 16000, "telephone", seed=0),
        "first_0.5s": lambda x: x[:8000],
    }
    for enrol, test in pairs:
        run = planned.scored((enrol, test))
        name = run.trials.models.ids[run.decisions.model[5]]
        model = sum(spectrum(heard[enrol](audio(f"speech/{name}/a/{n}.wav"))) for n in range(3))
        call = spectrum(heard[test](audio(f"speech/{run.trials.tests.ids[run.decisions.test[5]]}")))
        cosine = model @ call / np.linalg.norm(model) / np.linalg.norm(call)
        assert run.decisions.score[5] == pytest.approx(cosine, abs=1e-4)
        assert set(run.trials.tests.conditions) == {test}


def test_a_sample_keeps_every_speaker_and_the_whole_watchlist():
    protocol = {"enrolled": 8, "unknown": 6}
    planned = Planned(task="open_set", protocol=protocol, stress="gsm, reverb", stress_seconds=1.5)
    clean, gsm, reverb = map(planned.scored, [None, ("gsm", "gsm"), ("clean", "reverb")])
    assert gsm.trials.tests.ids == reverb.trials.tests.ids
    assert sorted(gsm.trials.tests.speakers) == sorted(set(clean.trials.tests.speakers))
    assert gsm.trials.models.ids == clean.trials.models.ids
    assert (set(gsm.trials.models.seconds), set(reverb.trials.models.seconds)) == ({1.5}, {3})
    targets = zip(gsm.trials.model, gsm.trials.test, strict=True)
    own = [gsm.trials.models.speakers[m] == gsm.trials.tests.speakers[t] for m, t in targets]
    assert own == [True] * 8


@pytest.mark.parametrize("task", ["verification", "open_set"])
def test_a_condition_that_changes_nothing_gives_every_row_its_clean_scores(task):
    """So its normalisers, folds and weights are those of the main run."""
    protocol = {"enrolled": 8, "unknown": 8, "cohort_speakers": 3}
    systems = {"net": NET, "gmm": GMM, "both": {"type": "fusion", "of": ["net", "gmm"]}}
    methods = ["none", "znorm", "asnorm1", "qmf"]
    planned = Planned(
        task=task,
        protocol=protocol,
        systems=systems,
        methods=methods,
        folds=8,
        stress="first_9s",
        cohort_sizes=3,
    )
    for system in systems:
        clean, stressed = (planned.scored(pair, system) for pair in (None, ("clean", "first_9s")))
        assert stressed.rows == clean.rows
        assert Candidate("qmf", 3) in clean.rows or task == "open_set"
        for row in clean.rows:
            assert stressed.scores(*row) == pytest.approx(clean.scores(*row))
            final = clean.training_scores(row, clean)
            assert stressed.training_scores(row, stressed) == pytest.approx(final)


def test_learnt_weights_are_not_fitted_again_under_stress():
    planned = Planned(methods=["none", "asnorm1", "qmf"], cohort_sizes=3, stress="first_0.5s")
    clean, stressed, row = (
        planned.scored(),
        planned.scored(("clean", "first_0.5s")),
        Candidate("qmf", 3),
    )
    assert np.array_equal(stressed.fusion(row).weights, clean.fusion(row).weights)
    assert not np.allclose(stressed.scores(*row), clean.scores(*row))


def test_augmented_members_keep_their_speaker_and_the_back_end_learns_from_them_all():
    system = NET | {"backend": "wccn"}
    planned = Planned(augment=["reverb", "noise_5db"], systems={"net": system}, methods=["hnorm"])
    run = planned.scored()
    raw = load_raw(run.raw)
    kinds = zip(raw.cohort.speakers, raw.conditions.of_members, strict=True)
    assert sorted(kinds) == [(speaker, condition) for speaker in range(4) for condition in range(3)]
    assert {raw.conditions.names[each] for each in raw.conditions.of_tests} == {"clean"}
    assert len(np.unique(Embedded.load(run.raw).members, axis=0)) == 12
    assert not [note for note in run.notes if "hnorm" in note.reason]
    [backend] = (job.output for job in planned.plan.jobs.values() if job.rule == "backend")
    assert len(planned.opened(backend).array("seen/0/fingerprints")) == 3 * 4 * 5


def _scored_afresh(planned, raw):
    """Without the clean run's scores of the cohort."""
    jobs = planned.plan.jobs
    [scores] = map(jobs.get, jobs[raw].inputs["scores"])
    params = scores.params | {"cohort_against": ["models", "members"]}
    jobs["scores/afresh.npz"] = replace(scores, key="afresh", params=params)
    inputs = jobs[raw].inputs | {"scores": ["scores/afresh.npz"], "clean": []}
    return load_raw(run_with_inputs(planned.plan, replace(jobs[raw], key="afresh", inputs=inputs)))


def test_gmms_train_only_the_models_whose_speech_changed():
    keys = {"systems": {"net": GMM}, "methods": ["hnorm"], "augment": "telephone"}
    plain, planned = Planned(**keys), Planned(**keys, stress="telephone")
    assert planned.keys("world") == plain.keys("world")
    assert len(planned.keys("models") - plain.keys("models")) == 1
    runs = map(planned.scored, [None, ("clean", "telephone"), ("telephone", "telephone")])
    clean, tests, both = (load_raw(run.raw) for run in runs)
    everyone = slice(None)
    assert np.array_equal(clean.cohort.of_models(everyone), tests.cohort.of_models(everyone))
    assert np.array_equal(tests.cohort.of_tests(everyone), both.cohort.of_tests(everyone))
    assert not np.allclose(clean.cohort.of_tests(everyone), tests.cohort.of_tests(everyone))
    assert not np.allclose(clean.cohort.of_models(everyone), both.cohort.of_models(everyone))
    afresh = _scored_afresh(planned, planned.entry(("telephone", "telephone"))["raw"]).cohort
    assert np.array_equal(both.cohort.of_models(everyone), afresh.of_models(everyone))
    assert np.array_equal(both.cohort.of_member_models(everyone), afresh.of_member_models(everyone))
    assert np.bincount(clean.cohort.speakers).tolist() == [2] * 4
    assert tests.conditions.names == ["clean", "telephone"]
    assert clean.conditions.of_tests.mean() < 0.5 < tests.conditions.of_tests.mean()


def test_hmms_are_stressed_and_augmented(folder):
    corpora = {name: {"format": name, "path": name} for name in ("yoho", "timit")}
    synthetic_corpus(folder / "yoho", "yoho", speakers=5, enrol_utterances=2, test_sessions=1)
    synthetic_corpus(folder / "timit", "timit", speakers=2)
    keys = {"corpora": corpora, "task": "prompted", "evaluated": "yoho", "world": "timit"}
    keys |= {"protocol": {"cohort_speakers": 2, "enrol_utterances": 2}, "methods": ["tnorm"]}
    keys |= {"systems": {"net": {"type": "hmm", "gaussians": 1}}, "cohort_sizes": 4}
    planned = Planned(**keys, stress="mulaw+noise_5db", augment="noise_5db")
    pairs = [None, ("clean", "mulaw+noise_5db"), ("mulaw+noise_5db",) * 2]
    assert len({planned.scored(pair).scores("tnorm", 4).tobytes() for pair in pairs}) == 3
    first = planned.segments("cohort")[:2]
    assert len({each.speaker for each in first}) == len({each.condition for each in first}) == 2
    with pytest.raises(ScorenormError, match="stress: `first_2s` cuts tests short"):
        Planned(**keys, stress="first_2s")


def test_babble_comes_from_the_world_and_never_from_the_speaker():
    planned = Planned(
        stress="babble_5db", augment="babble_5db", systems={"net": NET | {"backend": "wccn"}}
    )
    [world] = (j for j in planned.plan.jobs.values() if j.params.get("role") == "world")
    world = rows_of(load_segments(planned.opened(world.output), "world"))
    tests = rows_of(planned.segments("test", ("clean", "babble_5db")))
    for row in tests + [row for row in world if row.degradation]:
        talkers = {Path(sound.path).parts[-3] for sound in row.sounds[0]}
        assert talkers == {each.speaker for each in world} - {row.speaker}
    clean = audio(tests[0].path)
    assert np.std(recording_of(tests[0]).samples() - clean) == pytest.approx(
        np.std(clean) * 10 ** (-5 / 20), rel=0.01
    )


def test_degrade_shortens_only_tests_and_takes_babble_from_another_corpus(folder):
    synthetic_corpus(folder / "others", "timit", speakers=3, sentences=1)
    others = {"others": {"format": "timit", "path": "others"}}
    degraded = {"degrade": "babble_5db+first_0.5s"}
    planned = Planned(degraded, others, world="others", protocol={})
    assert {each.seconds for each in planned.segments("test")} == {0.5}
    assert {each.seconds for each in planned.segments("enrol")} == {3}
    babble = {sound.path for row in rows_of(planned.segments("enrol")) for sound in row.sounds[0]}
    assert len(babble) == 3
    assert all("others" in path for path in babble)
    with pytest.raises(ScorenormError, match="other speakers of the world, but there are 0"):
        Planned(degraded).segments("test")


@pytest.mark.parametrize("key", ["stress", "degrade"])
def test_a_users_sounds_count_by_their_content(key, tmp_path):
    condition = f"noise:{tmp_path}@0db"

    def first_test():
        planned = Planned({key: condition}) if key == "degrade" else Planned(stress=condition)
        pair = None if key == "degrade" else ("clean", condition)
        return planned.entry(pair)["raw"], rows_of(planned.segments("test", pair))[0]

    def hum(name, hertz):
        soundfile.write(
            tmp_path / name, 0.1 * np.sin(2 * np.pi * hertz * np.arange(8000) / 8000), 8000
        )

    hum("hum.wav", 100)
    before, row = first_test()
    (tmp_path / "hum.wav").rename(tmp_path / "renamed.wav")
    assert first_test()[1].sound == row.sound
    hum("renamed.wav", 300)
    after, row = first_test()
    assert after != before
    assert np.abs(np.fft.rfft(recording_of(row).samples() - audio(row.path))).argmax() == 300


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"stress": "phone"}, "stress: 'phone' is not a condition"),
        ({"stress": [f"noise_{n}db" for n in range(30)]}, "30 conditions, and the limit is 12"),
        ({"stress": "noise:nowhere@5db"}, "stress: nowhere does not exist"),
        ({"augment": "noise:empty@5db"}, "augment: empty holds no audio files"),
        ({"stress": "noise:silent@5db"}, "stress: silent holds only silence"),
        ({"corpus": {"degrade": "reverb:silent"}}, "silent holds only silence"),
        ({"stress": "babble_5db", "world": None, "protocol": {}}, "Give the experiment a `world`"),
        ({"augment": "gsm", "protocol": {}}, "augment: no system here takes its cohort"),
        ({"stress_seconds": 5}, "this limits `stress` and `augment`"),
        (
            {"stress": "gsm", "systems": {"s": {"type": "embeddings", "vectors": "v.npz"}}},
            "stress: conditions are simulated on audio, but system `s` reads stored vectors",
        ),
    ],
)
def test_bad_input_is_refused_before_any_work(keys, message):
    for name in "empty", "silent":
        Path(name).mkdir(exist_ok=True)
    soundfile.write("silent/a.wav", np.zeros(800), 8000)
    np.savez("v.npz", a=np.ones(3))
    with pytest.raises(ScorenormError, match=message):
        Planned(**keys)


def test_an_augmented_cohort_is_filtered_drawn_and_matched_by_its_conditions():
    def planned(stress, **keys):
        conditions = {"augment": ["telephone"], "stress": [stress], "methods": ["snorm"]}
        return Planned(systems={"net": NET | keys}, **conditions)

    pair = ("clean", "telephone")
    matched = planned("telephone", cohort_match="condition", cohort_people=3)
    table = Embedded.load(matched.scored().raw).member_table
    assert len(set(table["speaker"])) == 3
    assert sorted(table["condition"]) == ["clean"] * 3 + ["telephone"] * 3
    for own, condition in (None, "clean"), (pair, "telephone"):
        kept = planned("telephone", cohort_where={"condition": condition}, cohort_people=3)
        expected = kept.scored(own).scores("snorm", None)
        assert matched.scored(own).scores("snorm", None) == pytest.approx(
            expected, rel=1e-3, abs=1e-3
        )
    with pytest.raises(ScorenormError, match=r"'reverb'.*with `augment`"):
        planned("reverb", cohort_match="condition").scored(("clean", "reverb"))


def test_the_cross_entropy_of_each_stressed_pair_meets_its_cllr():
    planned = Planned(stress=["telephone"], bootstrap_draws=200, false_alarm_rate=0.05)
    job = next(job for job in planned.plan.jobs.values() if job.rule == "plots")
    given, outline = planned.opened(job.inputs), job.params["experiment"]
    findings = Findings.load(outline, given["conclusion"])
    subject = Subject(
        findings, outline["runs"][0], **given["runs"][0], folding=job.params["folding"]
    )
    sheet, _ = cross_entropy_by_condition(subject)
    curves = [line for panel in sheet.panels for line in panel.lines[:-2]]
    drawn = [np.interp(0, *line.get_xydata().T) for line in curves]
    assert len(drawn) == 3
    assert drawn == pytest.approx(findings.tables["conditions"]["cllr"].tolist(), abs=1e-6)
