import pytest

from scorenorm.errors import ScorenormError

from builders import embeddings
from running import run_config

METHODS = ["none", "snorm", "asnorm1", "fused"]


def experiment(folder, *, seed, prefix="eval", system="cosine", methods=METHODS, **keys):
    files = embeddings(folder / str(seed), seed=seed)
    for path in files.vectors, files.trials, files.utt2spk:
        path.write_bytes(path.read_bytes().replace(b"eval", prefix.encode()))
    vectors = {"type": "embeddings", "vectors": str(files.vectors), "cohort": str(files.cohort)}
    return {
        "task": "verification",
        "trials": str(files.trials),
        "speakers": str(files.utt2spk),
        "systems": {system: vectors},
        "methods": methods,
        "cohort_sizes": [5, 20],
        **keys,
    }


def tuned(folder, **development):
    experiments = {
        "dev": experiment(folder, seed=1, **{"prefix": "tune"} | development),
        "main": experiment(folder, seed=2, tune_on="dev"),
    }
    config = {"results": str(folder / "results"), "experiments": experiments}
    conclusions = run_config(config, until="conclude")
    return {each.json("eer")[0]["experiment"]: each for each in conclusions}


def test_sizes_come_from_the_experiment_named_by_tune_on(tmp_path):
    conclusions = tuned(tmp_path)
    dev, main = (conclusions[name].json("best") for name in ("dev", "main"))
    assert [row["method"] for row in main] == METHODS
    assert [row["held_out_cohort_size"] for row in main] == [row["cohort_size"] for row in dev]
    assert {row["chosen_on"] for row in main} == {"dev"}
    assert all(0 < row["cllr"] < 1 for row in conclusions["main"].json("calibration"))


def test_qmf_and_a_fusion_of_systems_take_their_weights_from_the_tuning_experiment(tmp_path):
    experiments = {
        "dev": experiment(tmp_path, seed=1, prefix="tune", methods=["qmf"]),
        "main": experiment(tmp_path, seed=2, methods=["qmf"], tune_on="dev"),
    }
    for each in experiments.values():
        systems = each["systems"]
        systems["small"] = systems["cosine"] | {"cohort_sample": 20}
        systems["both"] = {"type": "fusion", "of": ["cosine", "small"]}
    config = {"results": str(tmp_path / "results"), "experiments": experiments}
    dev, main = run_config(config, until="conclude")
    assert [row["weight"] for row in main.json("weights")] == [
        row["weight"] for row in dev.json("weights")
    ]
    assert {row["method"] for row in main.json("eer") if row["system"] == "cosine"} == {"qmf"}
    terms = [
        (
            row["input_method"] or row["measure"],
            row["input_cohort_size"] or row["measure_cohort_size"],
        )
        for row in main.json("weights")
        if (row["system"], row["cohort_size"]) == ("cosine", 5)
    ]
    assert terms == [
        ("asnorm1", 5),
        *[("vector_length", None)] * 2,
        *[("cohort_mean", 5)] * 2,
        (None, None),
    ]


@pytest.mark.parametrize(
    ("development", "message"),
    [
        ({"prefix": "eval"}, "shares 20 speakers"),
        ({"system": "other"}, "has no system `cosine`"),
        ({"methods": ["none", "snorm"]}, "lacks the methods 'asnorm1'"),
    ],
)
def test_an_unfit_tuning_experiment_is_refused(tmp_path, development, message):
    with pytest.raises(ScorenormError, match=message):
        tuned(tmp_path, **development)
