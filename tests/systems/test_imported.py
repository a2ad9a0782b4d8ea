"""Imported cosines must give what the `embeddings` system gives from the vectors themselves."""

import numpy as np
import pytest

from scorenorm.errors import ScorenormError
from scorenorm.scores import RawScores

from running import normalised, run_config

MODELS = [f"s{speaker}-0" for speaker in range(6)]
TESTS = [f"s{speaker}-{take}" for speaker in range(10) for take in range(1, 5)]
MEMBERS = [f"c{member}" for member in range(9)]


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    voices = {f"s{speaker}": random.normal(size=8) for speaker in range(10)}
    vectors = {
        name: voices.get(name[:2], 0) + random.normal(size=8) for name in MODELS + TESTS + MEMBERS
    }
    vectors = {name: vector / np.linalg.norm(vector) for name, vector in vectors.items()}
    np.savez("eval.npz", **{name: vectors[name] for name in MODELS + TESTS})
    np.savez("cohort.npz", **{name: vectors[name] for name in MEMBERS})
    files = {
        "scores": [(model, test) for model in MODELS for test in TESTS],
        "model_cohort": [(model, member) for model in MODELS for member in MEMBERS],
        "test_cohort": [(member, test) for test in TESTS for member in MEMBERS],
        "cohort_cohort": [(one, other) for one in MEMBERS for other in MEMBERS if one < other],
        "model_model": [(one, other) for one in MODELS for other in MODELS if one > other],
    }
    for name, pairs in files.items():
        lines = [f"{one} {other} {vectors[one] @ vectors[other]:.8f}\n" for one, other in pairs]
        (tmp_path / name).write_text("".join(random.permutation(lines)))
    key = [f"{int(model[:2] == test[:2])} {model} {test}\n" for model, test in files["scores"]]
    (tmp_path / "trials").write_text("".join(key))
    (tmp_path / "utt2spk").write_text("".join(f"{name} {name[:2]}\n" for name in MODELS + TESTS))
    experiment = {
        "task": "open_set",
        "trials": "trials",
        "speakers": "utt2spk",
        "cohort_sizes": [3],
        "bootstrap_draws": 0,
        "systems": {"imported": {"type": "scores"} | {name: name for name in files}},
    }
    return {"experiments": {"e": experiment}}


@pytest.mark.parametrize("task", ["verification", "open_set"])
def test_every_method_agrees_with_the_embeddings_system(config, task):
    experiment = config["experiments"]["e"]
    experiment["task"] = task
    if task == "verification":
        del experiment["systems"]["imported"]["model_model"]
    experiment["methods"] = ["none", "cn", "ucn", "tnorm", "ztnorm", "tznorm", "asnorm1", "asnorm2"]
    experiment["methods"].append("atnorm")
    with open("cohort_cohort", "a") as file:  # `atnorm` reads the members' own scores too
        file.writelines(f"{member} {member} 1\n" for member in MEMBERS)
    imported = normalised(config)
    experiment["systems"] = {
        "own": {"type": "embeddings", "vectors": "eval.npz", "cohort": "cohort.npz"}
    }
    assert len(imported) == 9
    for method, own in normalised(config).items():
        [size] = own.sizes
        scores = imported[method].scores(size)
        np.testing.assert_allclose(scores, own.scores(size), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(("flipped", "notes"), [(0, []), (3, ["scores: 3 of its labels differ"])])
def test_labels_beside_the_scores_are_held_against_the_trials(config, tmp_path, flipped, notes):
    lines = [
        f"{model} {test} {score} {int((model[:2] == test[:2]) != (row < flipped))}\n"
        for row, (model, test, score) in enumerate(np.loadtxt("scores", dtype=str))
    ]
    (tmp_path / "scores").write_text("".join(lines))
    systems = {"imported": {"type": "scores", "scores": "scores"}}
    config["experiments"]["e"].update(task="verification", systems=systems)
    [raw] = run_config(config, until="gather")
    assert [note.reason.partition(" from")[0] for note in raw.notes] == notes


def test_one_side_of_the_cohort_is_enough_for_its_methods(config, tmp_path):
    (tmp_path / "members").write_text("".join(f"c{i} voice{i // 3}\n" for i in range(9)))
    experiment = config["experiments"]["e"]
    system = {"scores": "scores", "model_cohort": "model_cohort", "cohort_speakers": "members"}
    experiment["systems"]["imported"] = {"type": "scores"} | system
    [raw] = run_config(config, until="gather")
    assert RawScores.load(raw).cohort.speakers.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    experiment["methods"] = ["snorm"]
    with pytest.raises(ScorenormError, match="`test_cohort`"):
        run_config(config)


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("scores", lambda text: text.split("\n", 2)[2], "no score for 2 of 240 pairs"),
        ("scores", lambda text: text.replace("-0 ", "/0.wav "), r"'s0/0\.wav' where 's0-0'"),
        ("test_cohort", lambda text: text.split("\n", 1)[1], "no score for 1 of 360 pairs"),
        ("cohort_cohort", lambda text: text.split("\n", 1)[1], "no score for 2 of 81 pairs"),
        ("test_cohort", lambda text: text.replace("c8", "d8"), "one of them has 'c8', 'd8'"),
        ("*_cohort", lambda text: text.replace("c8", "s9"), "also in the trials: 's9'"),
    ],
)
def test_files_that_do_not_fit_the_trials_are_refused(config, tmp_path, name, edit, message):
    for path in tmp_path.glob(name):
        path.write_text(edit(path.read_text()))
    with pytest.raises(ScorenormError, match=message):
        run_config(config, until="gather")


@pytest.mark.parametrize("key", ["speakers", "cohort_speakers"])
def test_a_cohort_of_the_evaluated_speakers_is_refused_whichever_table_shows_it(config, key):
    experiment = config["experiments"]["e"]
    experiment["task"] = "verification"
    system = experiment["systems"]["imported"]
    del experiment["speakers"], system["model_model"]
    (experiment if key == "speakers" else system)[key] = "utt2spk"
    with open("utt2spk", "a") as table:
        table.writelines(f"{name} {name.replace('c8', 's9')}\n" for name in MEMBERS)
    with pytest.raises(ScorenormError, match="also in the trials: 's9'"):
        run_config(config, until="gather")
