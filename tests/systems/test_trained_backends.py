"""Back ends in the workflow: their keys, their training data and its leaks."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from typer.testing import CliRunner
from vectors import example, save, speaker_of, write, write_embeddings

from scorenorm.backends.base import load_backend
from scorenorm.backends.plda import Plda
from scorenorm.backends.wccn import Wccn
from scorenorm.cli.main import app
from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.protocols.segments import load_segments

from builders import csv_corpus
from running import normalised, plan_config, read_rows, run_config


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(1)
    voices = rng.normal(0.3, size=(20, 16))
    train = {f"t{n // 4:02}-{n % 4}": voices[n // 4] + rng.normal(size=16) for n in range(80)}
    write_training_set(train)
    return write_embeddings()[0], {name: np.float32(vector) for name, vector in train.items()}


def write_training_set(train):
    save("train.ark", train)
    write("train.utt2spk", [(name, speaker_of(name)) for name in train])


def config(system=(), **experiment):
    given = yaml.safe_load(example("backends.md", "yaml"))
    [own] = given["experiments"].values()
    own["systems"] = {"one": own["systems"]["plda"] | dict(system)}
    own.update(experiment)
    return given


def warnings_of(given):
    return " ".join(note.reason for note in run_config(given, until="gather")[0].notes)


@pytest.mark.parametrize("kind", [Wccn, Plda])
def test_a_model_of_several_utterances_is_scored_as_that_many(data, kind):
    vectors, train = data
    write("enrol", [("s0", "s0-0", "s0-1"), ("s1", "s1-0")])
    write("trials.txt", [("s0", "s0-2", "target"), ("s1", "s0-2", "nontarget")])
    results = normalised(config({"backend": kind.__name__, "lda_dim": None}, enrolment="enrol"))
    backend = kind.fit(np.array(list(train.values())), np.arange(80) // 4)
    models = np.array([(vectors["s0-0"] + vectors["s0-1"]) / 2, vectors["s1-0"]])
    test = backend.transform(vectors["s0-2"][None].copy())
    expected = backend.score(backend.transform(models, np.array([2, 1])), test)[0]
    assert results["none"].scores(None) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("task", ["verification", "open_set"])
def test_every_method_runs_on_plda(data, task):
    models, tests = ["s0-0", "s1-0", "s2-0"], ["s0-1", "s1-1", "s7-1"]
    write("trials.txt", [(int(m[:2] == t[:2]), m, t) for t in tests for m in models])
    results = normalised(config(task=task, methods=[], cohort_sizes=[2]))
    assert len(results) == 12
    assert all(each.scores(each.sizes[0]).std() > 0 for each in results.values())


def test_the_documented_config_trains_each_back_end_once_however_it_is_used():
    given = yaml.safe_load(example("backends.md", "yaml"))
    [own] = given["experiments"].values()
    given["experiments"]["again"] = own | {"speakers": None}
    rules = [job.rule for job in plan_config(given, plots=False)[1].plan.jobs.values()]
    assert (rules.count("backend"), rules.count("gather")) == (2, 6)


FILES = "--vectors eval.ark --cohort cohort.ark --trials trials.txt"
TRAINING = "--train train.ark --train-speakers train.utt2spk"


def command(line):
    assert CliRunner().invoke(app, line, catch_exceptions=False).exit_code == 0


def test_norm_gives_the_workflows_scores():
    options = "--method adnorm --cohort-size 10 --backend plda --lda-dim 12"
    command(f"norm {FILES} {TRAINING} {options} -o scores")
    expected = normalised(config())["adnorm"].scores(10)
    assert np.loadtxt("scores", usecols=2) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (TRAINING, "^--train is for a trained back end. Set --backend"),
        ("--backend wccn", "needs --train and --train-speakers"),
        (f"{TRAINING} --backend plda --lda-dim 1", "^--lda-dim: it should be greater"),
        (f"{TRAINING} --backend plda -o train.ark", "one of the inputs"),
    ],
)
def test_norm_names_its_own_options(options, message):
    with pytest.raises(ScorenormError, match=message):
        command(f"norm {FILES} --method none {options}{' -o scores' * ('-o ' not in options)}")


@pytest.mark.parametrize("table", ["utt2spk", "train.utt2spk"])
def test_norm_refuses_an_evaluated_training_speaker_whichever_table_shows_it(data, table):
    vectors, train = data
    write(table, [*((name, speaker_of(name)) for name in train), *((n, "t03") for n in vectors)])
    speakers = "--speakers utt2spk" * (table == "utt2spk")
    with pytest.raises(ScorenormError, match="training set must hold other speakers"):
        command(f"norm {FILES} {TRAINING} {speakers} --backend wccn --method none -o scores")


def test_norm_refuses_a_training_speaker_whom_only_the_ids_show(data):
    write_training_set(data[1] | {"s3-8": np.ones(16), "s3-9": np.arange(16)})
    norm = f"norm {FILES} {TRAINING} --backend wccn --method none -o scores"
    with pytest.raises(ScorenormError, match=r"training set .* prefixes: 's3'"):
        command(norm)
    with pytest.warns(ScorenormWarning, match=r"prefixes: 's3'\. This biases"):
        command(f"{norm} --allow-overlap")


def test_cosine_names_the_training_keys_unless_a_trained_back_end_shares_them():
    assert "`cosine` does not use `train` or `lda_dim`" in warnings_of(
        config({"backend": "cosine"})
    )
    swept = run_config(config({"backend": ["cosine", "plda"]}), until="gather")
    assert len(swept) == 2
    assert not [note for raw in swept for note in raw.notes if "does not use" in note.reason]


def test_compare_tries_each_back_end(monkeypatch):
    monkeypatch.setattr("scorenorm.cli.run._launch", lambda *arguments, **options: None)
    command(f"compare {FILES} {TRAINING}")
    [path] = Path("results/store").rglob("compare*.yaml")
    gathered = run_config(yaml.safe_load(path.read_text()), until="gather")
    assert sorted(raw.json("backend") for raw in gathered) == ["cosine", "plda", "wccn"]


def test_a_given_mean_replaces_the_training_mean():
    np.save("mean.npy", np.full(16, 0.5))
    [raw] = run_config(config({"mean": "mean.npy"}), until="gather")
    assert load_backend(raw).mean.tolist() == [0.5] * 16


def test_with_a_corpus_the_world_is_the_training_set(tmp_path):
    table = csv_corpus(tmp_path / "corpus", speakers=8, utterances=1, words=3)
    rng = np.random.default_rng(0)
    vectors = {row["id"]: rng.normal(size=16) for row in read_rows(table)}
    save("eval.ark", vectors)
    experiment = {"corpus": "c", "world": "c", "protocol": {"enrolled": 3}, "methods": ["none"]}
    system = {"backend": "wccn"} | dict.fromkeys(["train", "train_speakers", "cohort", "lda_dim"])
    given = config(system, trials=None, speakers=None, **experiment)
    given["corpora"] = {"c": {"format": "csv", "path": str(table)}}
    world = [s for job in run_config(given, until="protocol") for s in load_segments(job, "world")]
    used = [vectors[piece.utterance.id] for segment in world for piece in segment.pieces]
    assert len(world) == 5
    mean = load_backend(run_config(given, until="gather")[0]).mean
    assert mean == pytest.approx(np.mean(used, axis=0), abs=1e-6)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (lambda v: {"s3-9": np.ones(16)}, "training set must hold other speakers.*: 's3'"),
        (
            lambda v: {"t00-9": v["s3-1"]},
            "training set .* same vector as a model or a test: 't00-9'",
        ),
        (lambda v: {"t00-9": np.zeros(16)}, "'t00-9' is zero"),
    ],
)
def test_bad_training_vectors_are_named(data, extra, message):
    write_training_set(data[1] | extra(data[0]))
    with pytest.raises(ScorenormError, match=message):
        warnings_of(config())


def test_lone_utterances_unused_keys_and_allowed_leaks_reach_the_notes(data):
    write_training_set(data[1] | {"s3-9": np.ones(16)})
    notes = warnings_of(config({"backend": "wccn", "allow_overlap": True}))
    assert "1 of the 21 training speakers have one utterance" in notes
    assert "`wccn` does not use `lda_dim`" in notes
    assert "also in the trials: 's3'. This biases" in notes


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ({"backend": None}, "`train` is for a trained back end"),
        ({"train_speakers": None}, "`train` needs `train_speakers`"),
        ({"train": None}, "no training vectors"),
        ({"train": None, "train_speakers": None}, "`plda` learns from"),
        ({"train_speakers": "utt2spk"}, "no speaker for 80 of 80"),
        ({"lda_dim": 17}, "train.ark: `lda_dim` is 17"),
        ({"kaldi_backend": "."}, "not a folder with plda and transform.mat and mean.vec"),
        ({"adapt": "eval.ark"}, "set to adapt to must hold other speakers"),
        ({"adapt": "short.ark"}, "train.ark: 16 dimensions, .* short.ark have 8"),
        ({"vectors": "short.ark", "cohort": "short.ark"}, "train.ark: 16 dimensions"),
    ],
)
def test_settings_that_cannot_work_are_refused(data, system, message):
    save("short.ark", {name: vector[:8] for name, vector in data[0].items()})
    with pytest.raises(ScorenormError, match=message):
        warnings_of(config(system))
