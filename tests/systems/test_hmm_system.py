import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from phone_models import random_models, random_words, speak

from scorenorm.errors import ScorenormError
from scorenorm.metrics.detection import eer
from scorenorm.norms.apply import apply_method
from scorenorm.norms.phonetic import phone_profile
from scorenorm.pipeline.config.check import check_config
from scorenorm.pipeline.plan.workflow import plan_workflow
from scorenorm.protocols.segments import load_segments
from scorenorm.scores import Decisions, Pairs, RawScores
from scorenorm.systems.hmm.system import Hmms, Spoken

from builders import csv_corpus, synthetic_corpus
from running import read_rows, run_config


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prompted")
    synthetic_corpus(folder / "yoho", "yoho", speakers=8)
    synthetic_corpus(folder / "timit", "timit")
    return folder


def config(folder, system=(), experiment=(), **top):
    return {
        "results": str(folder / "results"),
        "corpora": {
            name: {"format": name, "path": str(folder / name)} for name in ("yoho", "timit")
        },
        "experiments": {
            "digits": {
                "task": "prompted",
                "corpus": "yoho",
                "world": "timit",
                "protocol": {"cohort_speakers": 4},
                "systems": {"hmm": {"type": "hmm", "gaussians": 2, **dict(system)}},
                **dict(experiment),
            }
        },
        **top,
    }


def keys(config, *rules):
    jobs = plan_workflow(check_config(config)).plan.jobs.values()
    return {job.key for job in jobs if job.rule in rules}


@pytest.mark.parametrize("adaptation", ["mllr", "baum_welch", "map", "mllr_map"])
def test_every_adaptation_tells_synthetic_voices_apart(folder, adaptation):
    (raw,) = run_config(config(folder, {"adaptation": adaptation}), until="gather")
    decisions = Decisions.load(raw)
    target = decisions.label == 1
    assert (target.sum(), (~target).sum()) == (16, 12)
    assert eer(decisions.score[target], decisions.score[~target]) < 0.3
    assert dict(apply_method(RawScores.load(raw), "prompted", "none", []))[None] == pytest.approx(
        decisions.score
    )
    assert np.isfinite(
        [
            scores
            for _, scores in apply_method(RawScores.load(raw), "prompted", "tnorm_state", [2, 4])
        ]
    ).all()
    phones, claimed, cohort = phone_profile(raw, 5)
    assert cohort.shape == (4, len(phones)) == (4, len(claimed))


@pytest.mark.parametrize("adaptation", ["mllr", "baum_welch", "map", "mllr_map"])
def test_digital_silence_gives_finite_scores_and_is_named(folder, tmp_path, adaptation):
    shutil.copytree(folder / "yoho", tmp_path / "yoho")
    files = sorted(path for path in (tmp_path / "yoho").rglob("*") if path.suffix == ".wav")
    silent = [path for path in files if path.parts[-3] == files[0].parts[-3]]
    for number, path in enumerate(silent):  # of unequal lengths, or they would count as copies
        soundfile.write(path, np.zeros(24000 + number), 8000)
    settings = config(folder, {"adaptation": adaptation}, {"protocol": {"cohort_speakers": 2}})
    settings["corpora"]["yoho"]["path"] = str(tmp_path / "yoho")
    (raw,) = run_config(settings, until="gather")
    for method in ("none", "tnorm_state"):
        assert np.isfinite(
            dict(apply_method(RawScores.load(raw), "prompted", method, [2])).popitem()[1]
        ).all()
    named = " ".join(note.reason for note in raw.notes if "digital silence" in note.reason)
    assert f"'enroll/{files[0].parts[-3]}/" in named and f"'verify/{files[0].parts[-3]}/" in named


def test_the_system_enrols_and_scores_a_batch_as_each_trial_alone():
    rng = np.random.default_rng(0)
    phones, texts = random_models(rng), {str(n): random_words(rng) for n in range(9)}
    voices = [replace(phones, means=phones.means + shift) for shift in rng.normal(size=(5, 3))]

    def said(voice, text):
        return Spoken(text, speak(rng, voices[voice], texts[text])[0].frames, text)

    system = Hmms(phones, {"adaptation": "mllr"}, texts.get)
    models = [system.enrol([said(voice, text) for text in "012345"]) for voice in range(5)]
    system = replace(system, models=models, members=3)
    tests, pairs = [said(3, "6"), said(4, "7")], Pairs(*np.array([[1, 0, 1, 0], [1, 0, 0, 1]]))
    raw = system.score(tests, pairs)
    assert raw.decisions.score[:2].min() > raw.decisions.score[2:].max()
    ((_, together),) = apply_method(raw, "prompted", "tnorm_phone", [3])
    for trial, (model, test) in enumerate(zip(*pairs, strict=True)):
        alone = system.score([tests[test]], Pairs(np.array([model]), np.array([0])))
        ((_, score),) = apply_method(alone, "prompted", "tnorm_phone", [3])
        assert score == pytest.approx([together[trial]])


def test_shards_change_no_score(folder):
    (one,), (many,) = (run_config(config(folder, shards=n), until="gather") for n in (1, 9))
    assert one.path != many.path
    assert all(one.file(name) == many.file(name) for name in one.members if "notes" not in name)


def test_only_what_depends_on_a_setting_is_redone(folder):
    base, decoding = config(folder), ("world", "models", "scores")
    for same in (
        config(folder, experiment={"methods": ["tnorm_state"], "cohort_sizes": [3]}),
        config(folder, {"relevance": 4}),
    ):
        assert keys(same, *decoding) == keys(base, *decoding)
    other = config(folder, {"adaptation": "map"}, {"protocol": {"enrol_utterances": 3}})
    assert keys(other, "world") == keys(base, "world")
    assert not keys(other, "models") & keys(base, "models")


def test_frames_too_sparse_for_the_text_are_refused(folder):
    sparse = config(folder, {"features": {"type": "mfcc", "hop_ms": 35}})
    with pytest.raises(ScorenormError, match="hop_ms"):
        run_config(sparse, until="gather")


def test_a_flat_start_on_the_same_corpus_names_what_it_leaves_out(tmp_path):
    table = csv_corpus(tmp_path, speakers=8, utterances=3)
    soundfile.write(tmp_path / "click.wav", np.zeros(480), 16000)
    soundfile.write(tmp_path / "odd.wav", np.zeros(16000), 16000)
    with table.open("a", newline="") as file:
        csv.writer(file).writerows(
            [
                ("click", "click.wav", "x", "", "1", "62-31-53"),
                ("odd", "odd.wav", "x", "", "1", "zzyzxq"),
            ]
        )
    experiment = {
        "corpus": "own",
        "world": "own",
        "protocol": {"enrol_utterances": 3, "half": 1},
        "repeats": 2,
    }
    settings = config(tmp_path, {"gaussians": 1}, experiment)
    settings["corpora"] = {"own": {"format": "csv", "path": str(table)}}
    for raw in run_config(settings, until="gather"):
        assert len(set(Decisions.load(raw).model)) == 4
        assert {note.name for note in raw.notes} >= {"click", "odd", "x"}


def test_one_manifest_without_sessions_gives_the_world_the_cohort_and_the_trials(tmp_path):
    rows = read_rows(csv_corpus(tmp_path, speakers=6, words=1))
    names = sorted({row["speaker"] for row in rows})
    given = dict(zip(names, ["world"] * 2 + ["cohort"] * 2, strict=False))
    lines = [
        f"{r['path']},{r['speaker']},no,"
        + given.get(r["speaker"], "enrol" if r["session"] == "day1" else "test")
        for r in rows
    ]
    (tmp_path / "roles.csv").write_text("\n".join(["path,speaker,text,role", *lines]))
    protocol = {"enrol_utterances": 2, "cohort_speakers": 2}
    experiment = {"corpus": "own", "world": "own", "protocol": protocol, "repeats": 2}
    settings = config(tmp_path, experiment=experiment)
    settings["corpora"] = {"own": {"format": "csv", "path": str(tmp_path / "roles.csv")}}
    drawn = run_config(settings, until="protocol")
    for role, expected in ("world", names[:2]), ("cohort", names[2:4]), ("enrol", names[4:]):
        assert {s.speaker for each in drawn for s in load_segments(each, role)} == set(expected)


@pytest.mark.parametrize(
    ("task", "system", "roles"),
    [("prompted", "hmm", ("yoho", "own")), ("verification", "gmm", ("own", "timit"))],
)
def test_a_cohort_given_in_the_wrong_corpus_is_refused(folder, tmp_path, task, system, roles):
    soundfile.write(tmp_path / "x.wav", np.hanning(8000), 8000)
    (tmp_path / "own.csv").write_text("path,speaker,role\nx.wav,x,cohort\n")
    experiment = {"task": task, "corpus": roles[0], "world": roles[1]}
    settings = config(folder, experiment=experiment | {"systems": {"s": {"type": system}}})
    settings["corpora"]["own"] = {"format": "csv", "path": str(tmp_path / "own.csv")}
    with pytest.raises(ScorenormError, match="`own` gives speakers the role `cohort`, but"):
        keys(settings)
