from pathlib import Path

import numpy as np
import pytest
import yaml
from vectors import asnorm1_by_hand, cosine, example, save, speaker_of, write, write_embeddings

from scorenorm.backends.embedded import VectorCohort, load_raw
from scorenorm.errors import ScorenormError
from scorenorm.metrics.detection import eer, min_dcf
from scorenorm.norms.apply import apply_method
from scorenorm.protocols.segments import load_segments
from scorenorm.protocols.trials import Side, Trials
from scorenorm.systems.embeddings.cohort import CohortSettings
from scorenorm.systems.embeddings.groups import VectorSet
from scorenorm.systems.embeddings.outside import look_foreign, spread_sample
from scorenorm.systems.embeddings.training import Trained
from scorenorm.systems.embeddings.vectors import score_vectors

from builders import csv_corpus
from running import normalised, plan_config, read_rows, run_config


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_embeddings()


def config(system=(), **experiment):
    given = yaml.safe_load(example("embeddings.md", "yaml"))
    given["experiments"]["pairs"]["systems"]["resnet"].update(system)
    given["experiments"]["pairs"].update(experiment)
    return given


def gathered(system=(), seed=0, **experiment):
    [artifact] = run_config(config(system, **experiment) | {"seed": seed}, until="gather")
    return artifact


def test_the_documented_config_matches_a_calculation_by_hand(data):
    vectors, cohort, pairs = data
    results = normalised(config())
    assert results["none"].scores(None) == pytest.approx(
        [cosine(vectors[m], vectors[t]) for m, t in pairs], abs=1e-6
    )
    for size in (10, 20):
        expected = [
            asnorm1_by_hand(vectors[m], vectors[t], cohort.values(), size) for m, t in pairs
        ]
        assert results["asnorm1"].scores(size) == pytest.approx(expected, abs=1e-4)


def test_models_and_cohort_speakers_are_plain_means_less_the_mean(data):
    vectors, cohort, _ = data
    mean = np.linspace(0, 1, 16)
    np.save("mean.npy", mean)
    write("cohort.utt2spk", [(name, speaker_of(name)) for name in reversed(cohort)])
    write("enrol", [("s0", "s0-0", "s0-1"), ("s1", "s1-0")])
    write("trials.txt", [("s0", "s0-2", "target"), ("s1", "s0-2", "nontarget")])
    system = {"mean": "mean.npy", "cohort_speakers": "cohort.utt2spk"}
    results = normalised(config(system, enrolment="enrol", cohort_sizes=[5]))
    members = [(cohort[f"c{n}-0"] + cohort[f"c{n}-1"]) / 2 - mean for n in range(12)]
    models = [(vectors["s0-0"] + vectors["s0-1"]) / 2, vectors["s1-0"]]
    expected = [asnorm1_by_hand(m - mean, vectors["s0-2"] - mean, members, 5) for m in models]
    assert results["asnorm1"].scores(5) == pytest.approx(expected, abs=1e-4)


def test_a_test_that_repeats_one_of_a_models_several_vectors_is_refused(data):
    vectors, _, _ = data
    save("eval.ark", vectors | {"s0-2": vectors["s0-1"]})
    write("enrol", [("s0", "s0-0", "s0-1"), ("s1", "s1-0")])
    write("trials.txt", [("s1", "s0-2", "nontarget"), ("s0", "s0-2", "target")])
    with pytest.raises(ScorenormError, match=r"1 of the trials have the same vector.*'s0 s0-2'"):
        gathered(enrolment="enrol")


def test_an_open_set_has_a_watchlist_and_cosine_closeness(data):
    vectors, *_ = data
    models, tests = ["s0-0", "s1-0", "s2-0"], ["s0-1", "s1-1", "s7-1"]
    write("trials.txt", [(int(m[:2] == t[:2]), m, t) for t in tests for m in models])
    raw = load_raw(gathered(task="open_set"))
    for matrix, rows in ((raw.watchlist, tests), (raw.closeness, models)):
        expected = [[cosine(vectors[row], vectors[m]) for m in models] for row in rows]
        np.testing.assert_allclose(matrix, expected, atol=1e-6)
    save("eval.ark", vectors | {"s7-1": vectors["s2-0"]})
    with pytest.raises(ScorenormError, match=r"same vector as an enrolment utterance.*'s7-1'"):
        gathered(task="open_set")


def test_a_protocols_own_cohort_comes_from_the_same_file(data):
    vectors, cohort, _ = data
    save("all.ark", cohort | vectors)
    utterances = {"c3": ["c3-0", "c3-1"], "c1": ["c1-1"]}
    aside = Side(["c3", "c1"], ["c3", "c1"], ["", ""], ["b", "a"], [0, 0], utterances)
    models, tests = (Side([name], [], [], [""], []) for name in ("s0-0", "s1-0"))
    raw, embedded = score_vectors(
        VectorSet.read("all.ark"),
        Trials(models, tests, *np.zeros((3, 1), int)),
        trained=Trained(),
        settings=CohortSettings(),
        set_aside=aside,
    )
    members = [cohort["c3-0"] + cohort["c3-1"], cohort["c1-1"]]
    expected = [cosine(vectors["s1-0"], member) for member in members]
    assert embedded.cohort.of_tests([0])[0] == pytest.approx(expected, abs=1e-6)
    assert [raw.conditions.names[each] for each in raw.conditions.of_members] == ["b", "a"]


def test_a_corpus_protocol_sets_its_cohort_aside_and_refuses_segments(tmp_path):
    table = csv_corpus(tmp_path / "corpus", speakers=8, utterances=1, words=3)
    rng = np.random.default_rng(0)
    vectors = {row["id"]: rng.normal(size=16) for row in read_rows(table)}
    save("eval.ark", vectors)
    protocol = {"enrolled": 2, "unknown": 1, "cohort_speakers": 3}
    experiment = {"task": "open_set", "corpus": "c", "world": "c", "protocol": protocol}
    experiment |= {"trials": None, "speakers": None, "methods": ["hnorm"]}
    given = config({"cohort": None}, **experiment)
    given["corpora"] = {"c": {"format": "csv", "path": str(table)}}
    [artifact] = run_config(given, until="gather")
    aside = [s for job in run_config(given, until="protocol") for s in load_segments(job, "cohort")]
    assert len(aside) == 3
    for member, segment in zip(load_raw(artifact).cohort.members, aside, strict=True):
        total = sum(vectors[piece.utterance.id] for piece in segment.pieces)
        assert cosine(member, total) == pytest.approx(1)
    with pytest.raises(ScorenormError, match="`hnorm` needs the conditions"):
        run_config(given, until="normalise")
    protocol["segment_seconds"] = 1
    with pytest.raises(ScorenormError, match="Remove `segment_seconds`"):
        run_config(given, until="gather")


def test_a_vector_that_is_model_and_test_meets_the_cohort_once(monkeypatch):
    raw, scored, of_vectors = load_raw(gathered()), [], VectorCohort.of_vectors
    monkeypatch.setattr(
        VectorCohort, "of_vectors", lambda self, rows: scored.extend(rows) or of_vectors(self, rows)
    )
    list(apply_method(raw, "verification", "asnorm1", "all"))
    assert scored == list(range(24))


def test_a_sample_depends_on_the_seed_and_not_on_the_files_order(data):
    def members(size, seed=0):
        raw = load_raw(gathered({"cohort_sample": size}, seed))
        return {member.tobytes() for member in raw.cohort.members}

    first = members(6)
    assert len(first) == 6
    assert first < members(12)
    assert first != members(6, seed=1)
    save("cohort.ark", dict(reversed(data[1].items())))
    assert members(6) == first


@pytest.mark.parametrize("heading", ["condition", "Cond"])
def test_hnorm_takes_conditions_from_the_speaker_tables(data, heading):
    vectors, cohort, pairs = data

    def condition(name):
        return "phone" if name[1] in "024" else "clean"

    for path, names in (("utt2spk", vectors), ("cohort.csv", cohort)):
        rows = [f"{name},{speaker_of(name)},{condition(name)}" for name in names]
        Path(path).write_text("\n".join([f"id,speaker,{heading}", *rows]))
    scores = normalised(config({"cohort_speakers": "cohort.csv"}, methods=["hnorm"]))["hnorm"]
    model, test = pairs[0]
    alike = [n for n in range(12) if condition(f"c{n}") == condition(test)]
    e = [cosine(vectors[model], cohort[f"c{n}-0"] + cohort[f"c{n}-1"]) for n in alike]
    expected = (cosine(vectors[model], vectors[test]) - np.mean(e)) / np.std(e)
    assert scores.scores(None)[0] == pytest.approx(expected, abs=1e-4)


def test_hnorm_is_refused_where_only_the_cohort_has_conditions(data):
    rows = [(name, speaker_of(name), "phone") for name in data[1]]
    write("cohort.csv", [("id", "speaker", "condition"), *rows])
    with pytest.raises(ScorenormError, match="`hnorm` needs the conditions"):
        normalised(config({"cohort_speakers": "cohort.csv"}, methods=["hnorm"]))


@pytest.mark.parametrize(
    ("path", "change", "message"),
    [
        ("eval.ark", lambda v, c: v | {"s1-1": np.zeros(16)}, "'s1-1' is zero"),
        ("cohort.ark", lambda v, c: c | {"c1-1": np.zeros(16)}, "'c1-1' is zero"),
        (
            "eval.ark",
            lambda v, c: v | {"s1-1": np.full(16, 1e30)},
            "'s1-1' has length zero or over",
        ),
        ("eval.ark", lambda v, c: dict(list(v.items())[2:]), "no vector for 2 of 24 ids"),
        ("cohort.ark", lambda v, c: {"c": np.ones(8)}, "8 dimensions, .* have 16"),
        ("cohort.ark", lambda v, c: c | {"s3": np.ones(16)}, "also in the trials: 's3'"),
        ("cohort.ark", lambda v, c: c | {"s3-1": np.ones(16)}, "also in the trials: 's3', 's3-1'"),
        ("cohort.ark", lambda v, c: c | {"x": v["s3-1"]}, "same vector as a model or a test: 'x'"),
        ("eval.ark", lambda v, c: v | {"s2-1": v["s2-0"]}, "enrolment and test.*'s2-0 s2-1'"),
    ],
)
def test_bad_vectors_are_named(data, path, change, message):
    save(path, change(*data[:2]))
    with pytest.raises(ScorenormError, match=message):
        normalised(config())


def test_a_cohort_speaker_whom_only_the_ids_folders_show_is_refused(data):
    vectors, cohort, pairs = data
    path = {name: name.replace("c3", "s5").replace("-", "/other/") for name in cohort}
    path |= {name: name.replace("-", "/video/") for name in vectors}
    save("eval.ark", {path[name]: vector for name, vector in vectors.items()})
    save("cohort.ark", {path[name]: vector for name, vector in cohort.items()})
    write("trials.txt", [(int(m[:2] == t[:2]), path[m], path[t]) for m, t in pairs])
    with pytest.raises(ScorenormError, match=r"prefixes: 's5'\. Remove them"):
        gathered({}, speakers=None)


@pytest.mark.parametrize("table", ["utt2spk", "cohort.utt2spk"])
def test_a_cohort_of_the_evaluated_speakers_is_refused_whichever_table_shows_it(data, table):
    vectors, cohort, _ = data
    rows = [(name, speaker_of(name)) for name in vectors | cohort if name != "c3-1"]
    write(table, [*rows, ("c3-1", "s5")])
    averaged = table != "utt2spk"
    with pytest.raises(ScorenormError, match=r"A cohort must hold other speakers.*: 's5'"):
        gathered(
            {"cohort_speakers": table} if averaged else {}, speakers=None if averaged else table
        )


@pytest.mark.parametrize(("members", "warned"), [(3, True), (24, False)])
def test_a_cohort_of_a_few_gets_a_warning(data, members, warned):
    save("cohort.ark", dict(list(data[1].items())[:members]))
    [*_, snorm] = run_config(config(methods=["snorm"]), until="normalise")
    assert any("only 3 members" in note.reason for note in snorm.notes) == warned


@pytest.mark.parametrize("extractor", [0, 1])
def test_a_cohort_from_another_extractor_gets_a_warning(extractor):
    rng = np.random.default_rng(0)
    mixings = rng.normal(size=(2, 64, 64)) / np.arange(2, 66)[:, None]
    evaluated = rng.normal(size=(150, 64)) @ mixings[0]
    members = rng.normal(size=(80, 64)) @ mixings[extractor] + rng.normal(size=64)  # a channel
    save("eval.ark", {f"s{row // 2}-{row % 2}": vector for row, vector in enumerate(evaluated)})
    save("cohort.ark", {f"c{row}": vector for row, vector in enumerate(members)})
    write("trials.txt", [(n % 2, f"s{n}-0", f"s{n + 1 - n % 2}-1") for n in range(74)])
    notes = gathered(speakers=None).notes
    assert any("cohort.ark look foreign" in note.reason for note in notes) == bool(extractor)


def test_real_vectors_look_foreign_across_extractors_but_not_across_channels(real_data):
    def sample(extractor, part, condition):
        vectors = VectorSet.read(real_data / "mixed" / f"{extractor}.{part}.ark")
        table = read_rows(real_data / "mixed" / f"{part}.csv")
        chosen = vectors.only([row["id"] for row in table if row["condition"] == condition])
        return spread_sample(chosen.values, np.arange(len(chosen.ids)))

    for extractor in ("campplus", "ge2e"):
        clean = sample(extractor, "eval", "clean")
        assert not look_foreign(clean, sample(extractor, "train", "telephone+noise"))
    assert look_foreign(clean[:, :192], sample("campplus", "train", "clean"))


def test_methods_that_rank_the_cohort_share_one_job_and_leave_the_others_alone():
    def jobs(*methods):
        [run] = plan_config(config(methods=methods), plots=False)[1].scores
        return run["methods"]

    before, after = jobs("snorm", "asnorm1"), jobs("snorm", "asnorm1", "ucn", "adnorm")
    assert before["snorm"] == after["snorm"]
    assert after["asnorm1"] == after["ucn"] != after["adnorm"]


def test_an_unused_zero_vector_does_no_harm(data):
    before = gathered().array("score")
    save("eval.ark", {"unused": np.zeros(16)} | data[0])
    assert np.array_equal(gathered().array("score"), before)


def test_allowed_overlaps_and_repeats_reach_the_notes(data):
    vectors, cohort, _ = data
    save("cohort.ark", cohort | {"x": vectors["s3-1"], "y": cohort["c0-0"]})
    reasons = " ".join(note.reason for note in gathered({"allow_overlap": True}).notes)
    assert "same vector as a model or a test: 'x'" in reasons
    assert "1 of the cohort's vectors repeat another, and count twice: 'y'" in reasons


def test_every_draw_of_the_cohort_warns_alike_of_its_repeats(data):
    cohort = data[1]
    save("cohort.ark", cohort | {f"copy{n}": cohort["c0-0"] for n in range(30)})
    for size in len(cohort) + 5, len(cohort) + 20:
        reasons = " ".join(note.reason for note in gathered({"cohort_sample": size}).notes)
        assert "30 of the cohort's vectors repeat another" in reasons


@pytest.mark.parametrize(
    ("system", "experiment", "message"),
    [
        ({"cohort": None}, {}, "`snorm` needs .* Add `cohort`"),
        ({}, {"methods": ["wmn"]}, "world model"),
        ({}, {"methods": ["hnorm"]}, "`condition` columns"),
        ({"cohort": None, "cohort_speakers": "utt2spk"}, {}, "describes a `cohort` file"),
        ({"cohort_speakers": "utt2spk"}, {}, "no speaker for 24 of 24"),
        ({"cohort_sample": 25}, {}, "25, but the cohort has only 24"),
    ],
)
def test_settings_that_cannot_work_are_refused(system, experiment, message):
    with pytest.raises(ScorenormError, match=message):
        gathered(system, **experiment)


def test_real_embeddings_give_the_reference_figures(real_data):
    folder = real_data / "embeddings"
    expected = read_rows(folder / "expected.csv")
    given = config(
        {"vectors": str(folder / "eval.ark"), "cohort": str(folder / "cohort.ark")},
        trials=str(folder / "trials.txt"),
        speakers=str(folder / "utt2spk"),
        methods=[row["method"] for row in expected],
        cohort_sizes=[10, 50],
    )
    results = normalised(given)
    target = run_config(given, until="gather")[0].array("label") == 1
    assert len(expected) == 14
    for row in expected:
        scores = results[row["method"]].scores(int(row["cohort_size"] or 0) or None)
        sides = scores[target], scores[~target]
        assert 100 * eer(*sides) == pytest.approx(float(row["eer_pct"]), abs=0.02), row
        assert min_dcf(*sides) == pytest.approx(float(row["min_dcf"]), abs=0.002), row
