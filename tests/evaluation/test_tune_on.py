from contextlib import nullcontext
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from scored_runs import fused, stored, stored_run, verification_trials

from scorenorm.errors import ScorenormError
from scorenorm.evaluation.scored_run import ScoredRun
from scorenorm.metrics.detection import eer
from scorenorm.pipeline.stages.tune import tune
from scorenorm.recogniser.build import build_bundle
from scorenorm.report.notebook import load_results
from scorenorm.store.published import RESULTS, read_receipts

from builders import embeddings
from running import plan_config, run_config

METHODS = ["none", "snorm", "asnorm1", "fused"]


def experiment(folder, *, seed, prefix="eval", system="cosine", methods=METHODS, **keys):
    files = embeddings(folder / str(seed), seed=seed)
    for path in files.vectors, files.trials, files.utt2spk:
        path.write_bytes(path.read_bytes().replace(b"eval", prefix.encode()))
    cohort = embeddings(folder / f"{seed}.copy", seed=0).cohort
    vectors = {"type": "embeddings", "vectors": str(files.vectors), "cohort": str(cohort)}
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


def listed(folder, name, ids):
    """An experiment on all pairs of `ids`, each of which starts with its speaker and a dash."""
    pairs = list(combinations(ids, 2))
    same = [a.split("-")[0] == b.split("-")[0] for a, b in pairs]
    lines = (f"{int(target)} {a} {b}\n" for target, (a, b) in zip(same, pairs, strict=True))
    (folder / f"{name}.trials").write_text("".join(lines))
    (folder / f"{name}.utt2spk").write_text("".join(f"{i} {i.split('-')[0]}\n" for i in ids))
    files = {"trials": f"{folder}/{name}.trials", "speakers": f"{folder}/{name}.utt2spk"}
    return {"task": "verification", "methods": ["none"], "bootstrap_draws": 0, **files}, pairs, same


def voices(folder, name, rng, *, noise=0.5, axes=None, speakers=40):
    """A system whose vectors are spread along `axes`, and their ids."""
    axes = np.eye(24) if axes is None else axes
    ids = [f"{name[0]}{speaker}-{take}" for speaker, take in product(range(speakers), range(3))]
    centres = rng.normal(size=(speakers, len(axes))).repeat(3, axis=0)
    vectors = np.float32((centres + rng.normal(0, noise, centres.shape)) @ axes)
    np.savez(folder / f"{name}.npz", **dict(zip(ids, vectors, strict=True)))
    return {"type": "embeddings", "vectors": f"{folder}/{name}.npz"}, ids


def config_of(folder, dev, main):
    experiments = {"dev": dev, "main": main | {"tune_on": "dev"}}
    return {"results": str(folder / "results"), "experiments": experiments}


def test_the_report_and_the_bundle_take_developments_system_method_and_size(tmp_path):
    rng, experiments = np.random.default_rng(0), {}
    cohort = {"cohort": voices(tmp_path, "cohort", rng)[0]["vectors"]}
    for name, noises in {"dev": {"a": 1.6, "b": 0.9}, "main": {"a": 0.7, "b": 1.6}}.items():
        made = {s: voices(tmp_path, f"{name}.{s}", rng, noise=n) for s, n in noises.items()}
        experiments[name] = listed(tmp_path, name, made["a"][1])[0] | {
            "systems": {s: system | cohort for s, (system, _) in made.items()},
            "methods": ["none", "cn", "ucn", "asnorm1"],
            "cohort_sizes": [2, 3, 20, 60, 100],
            "bootstrap_draws": 100,
        }
    folder = run_config(config_of(tmp_path, *experiments.values()), plots=False)
    results, key = load_results(folder), ["system", "method", "cohort_size"]
    for table in results.recommendation, results.overall:
        dev, main = (table[table.experiment == name][key].values.tolist() for name in experiments)
        assert str(main) == str(dev)
    chosen = results.overall.iloc[1]
    assert chosen.system == "b"
    assert chosen.value == chosen.held_out_value > results.eer.query("system == 'a'").eer_pct.min()
    assert 'main: System "b"' in read_receipts(folder)[RESULTS].summary.replace("Use s", "S")
    page = (folder / "report.html").read_text()
    assert "Every other system is significantly worse" not in page.split('id="answer-2"')[1]

    sizes = results.best.query("system == 'b' and method != 'none'")
    dev, main = (sizes[sizes.experiment == name].set_index("method") for name in experiments)
    assert (dev.cohort_size != main.cohort_size).any()
    table = (folder / "tables/methods.md").read_text().splitlines()
    for method, size in dev.cohort_size.items():
        cell = next(line for line in table if f"({method})" in line).split("|")[-2]
        assert f"({size})" in cell
        assert ("**" in cell) == (method == chosen.method)
        bundle = build_bundle(folder, "main", method=method)
        assert (bundle.provenance["system"], bundle.cohort_size) == ("b", size)


@pytest.mark.parametrize("key", ["backend", "train", "mean", "cohort", "cohort_sample", "lda_dim"])
def test_a_system_with_other_settings_is_refused_before_any_job(tmp_path, key):
    dev, main = experiment(tmp_path, seed=1, prefix="tune"), experiment(tmp_path, seed=2)
    first, second = (embeddings(tmp_path / f"train{seed}", seed=seed) for seed in (3, 4))
    np.save(tmp_path / "mean.npy", np.zeros(32))
    trained = {"backend": "wccn", "train": str(first.vectors), "train_speakers": str(first.utt2spk)}
    for each in dev, main:
        each["systems"]["cosine"] |= trained
    plan_config(config_of(tmp_path, dev, main))
    other = {"backend": "plda", "train": str(second.vectors), "cohort": str(second.cohort)}
    other |= {"mean": str(tmp_path / "mean.npy"), "cohort_sample": 20, "lda_dim": 8}
    main["systems"]["cosine"][key] = other[key]
    with pytest.raises(ScorenormError, match=f"another `{key}` for system `cosine`"):
        plan_config(config_of(tmp_path, dev, main))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, None),
        ({"world": "another"}, "another `world`"),
        ({"protocol": {"world_speakers": 3}}, "another choice of the world's speech"),
        ({"sample_rate": 4000}, "another sample rate"),
        ({"systems": {"s": {"type": "gmm_map", "features": "mfcc"}}}, "another `features`"),
    ],
)
def test_a_gmm_needs_the_same_world_and_front_end(tmp_path, change, message):
    corpora = {
        name: {"format": "synthetic", "layout": "stm", "speakers": 6}
        for name in ("first", "second", "world", "another")
    }
    both = {"task": "verification", "world": "world", "systems": {"s": {"type": "gmm_map"}}}
    config = config_of(tmp_path, both | {"corpus": "first"}, both | {"corpus": "second"} | change)
    with pytest.raises(ScorenormError, match=message) if message else nullcontext():
        plan_config(config | {"corpora": corpora})


@pytest.mark.parametrize(
    ("scale", "shift", "refused"), [(1.3, 1, False), (1, 6, True), (10, 0, True), (0.1, 0, True)]
)
def test_imported_scores_on_another_scale_are_refused(tmp_path, scale, shift, refused):
    rng, experiments = np.random.default_rng(0), []
    for name, (slope, offset) in {"dev": (1, 0), "main": (scale, shift)}.items():
        ids = [f"{name}{speaker}-{take}" for speaker, take in product(range(10), range(3))]
        keys, pairs, same = listed(tmp_path, name, ids)
        scores = slope * rng.normal(3.0 * np.array(same)) + offset
        lines = (f"{a} {b} {score}\n" for (a, b), score in zip(pairs, scores, strict=True))
        (tmp_path / name).write_text("".join(lines))
        experiments.append(
            keys | {"systems": {"s": {"type": "scores", "scores": f"{tmp_path}/{name}"}}}
        )
    with pytest.raises(ScorenormError, match="impostors' raw scores") if refused else nullcontext():
        run_config(config_of(tmp_path, *experiments), until="evaluate")


@pytest.mark.parametrize("message", [None, "unrelated directions", "another length"])
def test_vectors_of_another_extractor_are_refused(tmp_path, message):
    rng, experiments = np.random.default_rng(0), []
    first, second = rng.normal(size=(2, 20, 64))
    other = {None: first, "unrelated directions": second, "another length": first[:, :48]}[message]
    for name, axes in ("dev", first), ("main", other):
        system, ids = voices(tmp_path, name, rng, axes=axes)
        experiments.append(listed(tmp_path, name, ids)[0] | {"systems": {"s": system}})
    with pytest.raises(ScorenormError, match=message) if message else nullcontext():
        run_config(config_of(tmp_path, *experiments), until="evaluate")


def test_the_choice_is_on_the_mean_of_developments_repeats(tmp_path):
    rng, goal = (
        np.random.default_rng(0),
        {"name": "eer", "target_prior": 0.01, "false_alarm_rate": 0.01},
    )

    def run(prefix, **gaps):
        trials = verification_trials(12, 5, prefix)
        scores = {method: rng.normal(gap * trials.target) for method, gap in gaps.items()}
        return stored_run(tmp_path, trials, scores["none"], scores)

    ours, repeats = (
        run("s", none=2, snorm=2),
        [run("t", none=4, snorm=3), run("t", none=0, snorm=3)],
    )
    checks = {"objective": goal, "outsiders": {}, "uses_cohort": False, "other_files": False}
    tuned = stored(tmp_path, tune, runs=[ours], tunings=repeats, **checks).json("metrics")
    for method, _, metrics in tuned:
        runs = [ScoredRun(**each) for each in repeats]
        classes = [[r.scores(method, None)[r.decisions.label == c] for c in (1, 0)] for r in runs]
        assert metrics[0] == pytest.approx(np.mean([100 * eer(*each) for each in classes]))
    assert len(tuned) == 2
    with pytest.raises(ScorenormError, match="shares 12 speakers"):
        stored(tmp_path, tune, runs=[ours], tunings=[*repeats, ours], **checks)


@pytest.mark.slow
def test_a_world_that_loses_one_sides_speakers_is_refused(tmp_path):
    stm = {"format": "synthetic", "layout": "stm", "speakers": 6, "sessions": 2, "seconds": 3}
    system = {"type": "gmm_map", "world_components": 4, "world_iterations": 1}
    both = {"task": "verification", "systems": {"s": system}, "methods": ["wmn"]}
    both |= {"protocol": {"enrolled": 3, "unknown": 0}, "bootstrap_draws": 0}

    def conclusions(world):
        dev, main = (both | {"corpus": name, "world": world} for name in ("first", "second"))
        corpora = dict.fromkeys(["first", "second", "world"], stm)
        return run_config(config_of(tmp_path, dev, main) | {"corpora": corpora}, until="conclude")

    dev, main = (each.json("recommendation")[0] for each in conclusions("world"))
    assert main["tuning_value"] == pytest.approx(dev["value"])
    with pytest.raises(ScorenormError, match="other speech in its world"):
        conclusions("first")


@pytest.mark.parametrize(
    ("scaled", "factor", "refused"),
    [
        (slice(None), 1000, True),
        (slice(7, 8), 1000, True),
        (slice(None), 0.01, True),
        (slice(None), 3, False),
    ],
)
def test_durations_in_another_unit_than_developments_are_refused(tmp_path, scaled, factor, refused):
    rng = np.random.default_rng(0)

    def run(prefix, factor):
        trials = verification_trials(12, 5, prefix)
        seconds = rng.uniform(4, 8, len(trials.tests))
        seconds[scaled] *= factor
        trials = replace(trials, tests=replace(trials.tests, seconds=seconds.tolist()))
        scores = rng.normal(2.0 * trials.target)
        return stored_run(tmp_path, trials, scores, {"none": scores})

    refusal = pytest.raises(ScorenormError, match=r"'s\d+-\d+' is unlike .* Give it in seconds")
    with refusal if refused else nullcontext():
        assert "fusion/inputs" in fused(tmp_path, run("s", factor), run("t", 1))
