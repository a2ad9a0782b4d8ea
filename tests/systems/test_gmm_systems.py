"""Both GMM systems through their planned jobs, against the public functions."""

from collections import Counter

import numpy as np
import pytest
import soundfile

from scorenorm.errors import ScorenormError
from scorenorm.features.store import FeatureStore
from scorenorm.models.gmm import Gmm, score_gmms
from scorenorm.models.gmm_map import map_offsets
from scorenorm.models.gmm_training import fit_gmm
from scorenorm.pipeline.config.check import check_config
from scorenorm.pipeline.plan.workflow import plan_workflow
from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Trials
from scorenorm.scores import RawScores
from scorenorm.seeds import derive_seed
from scorenorm.store.artifact import Artifact
from scorenorm.systems.gmm.system import Gmms, load_models, load_world, unpacked

from builders import csv_corpus
from running import run_config

SYSTEMS = {
    "gmm": {"type": "gmm", "components": 4, "world_components": 9},
    "gmm_map": {"type": "gmm_map", "top_components": 9, "world_components": 9},
}
BOTH = pytest.mark.parametrize("system", SYSTEMS)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("speech")
    return {
        "main": csv_corpus(folder / "main", name="main", speakers=5, words=5),
        "others": csv_corpus(folder / "others", name="others", speakers=10, words=5),
    }


@pytest.fixture(scope="module")
def config(tables, tmp_path_factory):
    results = tmp_path_factory.mktemp("results")

    def build(*systems, task="open_set", shards=2, degrade=(), options=None, **experiment):
        protocol = {"enrolled": 3, "unknown": 2, "cohort_speakers": 4}
        settings = {"task": task, "corpus": "main", "world": "others", "protocol": protocol}
        settings |= {"systems": {name: SYSTEMS[name] | (options or {}) for name in systems}}
        settings |= {"methods": ["none"], **experiment}
        return {
            "results": str(results),
            "shards": shards,
            "corpora": {
                name: {"format": "csv", "path": str(path), "degrade": list(degrade)}
                for name, path in tables.items()
            },
            "experiments": {"e": {key: value for key, value in settings.items() if value}},
        }

    return build


def raw_scores(config):
    (artifact,) = run_config(config, until="gather")
    return RawScores.load(artifact)


def jobs_of(config, rule):
    plan = plan_workflow(check_config(config)).plan
    return {plan.store / job.output: job for job in plan.jobs.values() if job.rule == rule}


def scoring_inputs(config):
    path, job = next(iter(jobs_of(config, "scores").items()))
    store = path.parents[1]
    return {
        name: Artifact(store / paths)
        if isinstance(paths, str)
        else [Artifact(store / path) for path in paths or ()]
        for name, paths in job.inputs.items()
    }


@BOTH
def test_every_side_score_is_its_definition(config, system):
    raw, given = raw_scores(config(system)), scoring_inputs(config(system))
    world = unpacked(load_world(given["world"]))
    assert [len(half.array("model")) for half in given["world"]] == [5, 4]
    store = FeatureStore(given["features"] + given["cohort_features"])
    enrol, test, cohort = (
        [store.speech(segment) for segment in load_segments(given[source], role)]
        for source, role in [("protocol", "enrol"), ("protocol", "test"), ("cohort", "cohort")]
    )

    def model(frames):
        if system == "gmm":
            return fit_gmm(frames, 4, seed=derive_seed(0))
        means = world.means + map_offsets(world, frames, relevance=16)
        return Gmm(world.weights, means, world.variances)

    def scores(trained_on, segments, *, less_world=False):
        plain = score_gmms([model(frames) for frames in trained_on], segments)
        return plain - less_world * score_gmms([world], segments)

    own, every = scores(enrol, enrol), slice(None)
    closeness = [
        [own[i, j] + own[j, i] - own[i, i] - own[j, j] for i in range(3)] for j in range(3)
    ]
    for ours, expected in [
        (raw.watchlist, scores(enrol, test).T),
        (raw.world, score_gmms([world], test)[0]),
        (raw.closeness, closeness),
        (raw.cohort.of_models(every), scores(enrol, cohort, less_world=True)),
        (raw.cohort.of_tests(every), scores(cohort, test, less_world=True).T),
        (raw.cohort.of_member_models(every), scores(cohort, cohort, less_world=True)),
    ]:
        np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-4)


@BOTH
@pytest.mark.parametrize("task", ["open_set", "verification"])
def test_shards_batches_and_groups_change_no_bit(config, system, task, monkeypatch):
    (whole,) = run_config(config(system, task=task, shards=1), until="gather")
    monkeypatch.setattr("scorenorm.systems.gmm.groups.GAUSSIANS_PER_GROUP", 9)
    monkeypatch.setattr("scorenorm.systems.gmm.system.BATCH_FRAMES", 150)
    for shards in (3, 9):
        (split,) = run_config(config(system, task=task, shards=shards), until="gather")
        assert {name: split.file(name) for name in split.members} == {
            name: whole.file(name) for name in whole.members
        }


@BOTH
def test_listed_pairs_score_as_in_the_full_table(config, system):
    verification = config(system, task="verification")
    raw, given = raw_scores(verification), scoring_inputs(verification)
    world, models = load_world(given["world"]), load_models(given["models"])
    tests = map(FeatureStore(given["features"]).speech, load_segments(given["protocol"], "test"))
    table = Gmms(settings=SYSTEMS[system], world=world, models=models).score_models(tests)
    trials = Trials.load(given["protocol"])
    np.testing.assert_array_equal(raw.decisions.score, table[trials.test, trials.model])


def test_systems_and_repeats_share_the_world(config):
    assert len(jobs_of(config("gmm", "gmm_map", repeats=3), "world")) == 3  # and the detectors
    roles = Counter(
        job.params["role"] for job in jobs_of(config("gmm", repeats=3), "models").values()
    )
    assert roles == {"enrol": 6, "cohort": 2}


def test_gmm_needs_no_world_and_its_models_ignore_it(config):
    alone = config("gmm", world=None, protocol={"enrolled": 3, "unknown": 2})
    assert raw_scores(alone).world is None
    np.testing.assert_array_equal(raw_scores(alone).watchlist, raw_scores(config("gmm")).watchlist)
    other = config("gmm", options={"world_components": 16})
    assert jobs_of(other, "models").keys() == jobs_of(config("gmm"), "models").keys()


@pytest.mark.parametrize("source", ["detect", "manifest"])
def test_conditions_are_found(config, source):
    degraded = config("gmm", degrade=["clean", "noise_0db"], options={"conditions": source})
    found = raw_scores(degraded).conditions
    labels = Trials.load(scoring_inputs(degraded)["protocol"]).tests.conditions
    assert set(labels) == set(found.names) == {"clean", "noise_0db"}
    assert [found.names[index] for index in found.of_tests] == labels


def test_unknown_genders_and_speechless_tests(config, tables, tmp_path):
    edited = config("gmm_map", protocol={"enrolled": 3, "unknown": 2})
    for name, table in tables.items():
        rows = [line.split(",") for line in table.read_text().splitlines()[1:]]
        lines = [f"{row[0]},{table.parent / row[1]},{row[2]},{row[4]}" for row in rows]
        if name == "main":
            soundfile.write(tmp_path / "hush.wav", np.zeros(16000), 16000)
            soundfile.write(tmp_path / "click.wav", np.hanning(200), 16000)
            lines += [f"{n},{tmp_path / n}.wav,{rows[0][2]},{n}" for n in ("hush", "click")]
        (tmp_path / f"{name}.csv").write_text("\n".join(["id,path,speaker,session", *lines]))
        edited["corpora"][name]["path"] = str(tmp_path / f"{name}.csv")
    (artifact,) = run_config(edited, until="gather")
    assert np.isfinite(RawScores.load(artifact).watchlist).all()
    assert any("2 of" in note.reason and "'hush'" in note.reason for note in artifact.notes)
    assert ["model" in half for half in scoring_inputs(edited)["world"]] == [True, False]


@pytest.mark.parametrize(
    ("system", "changes", "message"),
    [
        ("gmm", {"options": {"components": 999}}, r"model '.*': 999 Gaussians .* there are \d+"),
        ("gmm", {"options": {"world_components": 9000}}, "female half .* 4500 Gaussians"),
        ("gmm", {"options": {"world_frames": 10}}, "10 `world_frames` cannot support 9"),
        ("gmm_map", {"world": None, "protocol": {"enrolled": 3}}, "adapts a world model"),
        ("gmm", {"methods": ["znorm"], "protocol": {"enrolled": 3}}, "cohort_speakers"),
    ],
)
def test_what_cannot_run_says_why(config, system, changes, message):
    with pytest.raises(ScorenormError, match=message):
        raw_scores(config(system, **changes))
