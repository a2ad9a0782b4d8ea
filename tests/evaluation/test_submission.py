"""A list without labels gets the scores of its labelled twin, which takes the ordinary jobs."""

import shutil
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.special import expit
from scored_runs import stored
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner
from vectors import cosine, example, save, speaker_of, write

from scorenorm import ScorenormError, ScorenormWarning, load_results
from scorenorm.cli.main import app
from scorenorm.evaluation.submission import choice_of
from scorenorm.pipeline.plan.score_files import plan_score_file
from scorenorm.pipeline.stages.submit import submit as submit_stage
from scorenorm.pipeline.workflow.preview import Preview
from scorenorm.pipeline.workflow.runner import run_with_inputs
from scorenorm.store.jobs import map_inputs

from running import plan_config, read_rows, run_config

pytestmark = pytest.mark.filterwarnings("ignore::scorenorm.errors.ScorenormWarning")
METHODS = ["none", "asnorm1", "qmf", "condcal", "weighted:Weighted", "fused"]


def speech(prefix, seed):
    random = np.random.default_rng(seed)
    return {
        f"{prefix}{n}-{take}": np.float32(voice + random.normal(size=12))
        for n, voice in enumerate(random.normal(0.3, size=(16, 12)))
        for take in range(4)
    }


def write_set(name, vectors):
    random = np.random.default_rng(len(name))
    pairs = [(m, t) for m in list(vectors)[::4] for t in vectors if m != t]
    pairs = [pairs[row] for row in random.permutation(len(pairs))]
    same = [int(speaker_of(m) == speaker_of(t)) for m, t in pairs]
    seconds = dict(zip(vectors, random.uniform(2, 9, len(vectors)).round(2), strict=True))
    save(f"{name}.ark", vectors)
    write(f"{name}.key", [(label, *pair) for label, pair in zip(same, pairs, strict=True)])
    write(f"{name}.list", pairs)
    write(f"{name}.utt2spk", [(each, speaker_of(each)) for each in vectors])
    rows = [(each, speaker_of(each), seconds[each]) for each in vectors]
    write(f"{name}.table", [("id", "speaker", "duration"), *rows])
    write(f"{name}.durations", [("id", "duration"), *seconds.items()])
    scores = random.normal(2 * np.array(same))
    write(f"{name}.scores", sorted((*p, s) for p, s in zip(pairs, scores, strict=True)))


def experiment(name, trials, methods=METHODS, **keys):
    cosines = {"type": "embeddings", "vectors": f"{name}.ark", "cohort": "cohort.ark"}
    common = {"task": "verification", "bootstrap_draws": 0, "folds": 3, "cohort_sizes": [5, 20]}
    own = {"trials": f"{name}.{trials}", "methods": methods, "systems": {"a": cosines}}
    return common | own | keys


def fusing(name, trials, **keys):
    systems = experiment(name, trials)["systems"]
    systems["b"] = {"type": "scores", "scores": f"{name}.scores"}
    systems["both"] = {"type": "fusion", "of": ["a", "b"]}
    return experiment(name, trials, ["none"], systems=systems, **keys)


EXPERIMENTS = {
    "dev": experiment("dev", "key", speakers="dev.table"),
    "twin": experiment("eval", "key", speakers="eval.table", tune_on="dev"),
    "blind": experiment("eval", "list", None, speakers="eval.durations", tune_on="dev"),
    "qdev": experiment("dev", "key", ["qmf"], speakers="dev.table"),
    "qtwin": experiment("eval", "key", ["qmf"], speakers="eval.utt2spk", tune_on="qdev"),
    "qblind": experiment("eval", "list", ["qmf"], speakers="dev.table", tune_on="qdev"),
    "fdev": fusing("dev", "key", speakers="dev.utt2spk"),
    "ftwin": fusing("eval", "key", speakers="eval.utt2spk", tune_on="fdev"),
    "fblind": fusing("eval", "list", tune_on="fdev"),
    "nist": experiment("eval", "nist", ["none"], enrolment="enrol", tune_on="dev"),
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("submission"))
        vectors = speech("e", 1)
        write_set("dev", speech("d", 0))
        write_set("eval", vectors)
        save("eval.ark", vectors | {"e2-3:b": vectors["e5-3"]})
        save("cohort.ark", speech("c", 2))
        write("enrol", [("1001", "e1-0", "e1-1"), ("1002", "e2-0")])
        trials = [("1002", "e2-3", "b"), ("1001", "e1-2", "a"), ("1002", "e2-3", "a")]
        write("eval.nist", [("modelid", "segment", "side"), *trials])
        Path("weighted.py").write_text(example("plugins.md", "python", 2))
        run_config({"experiments": EXPERIMENTS}, plots=False)
    return folder


@pytest.fixture
def here(finished, monkeypatch):
    monkeypatch.chdir(finished)


@pytest.fixture
def copy(finished, tmp_path, monkeypatch):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def exported(arguments):
    done = CliRunner().invoke(app, f"export results {arguments}".split(), catch_exceptions=False)
    return [line.split() for line in done.stdout.splitlines()]


def scores(arguments, column=2):
    return np.array([float(cells[column]) for cells in exported(arguments)])


@pytest.mark.parametrize(
    ("kind", "row"),
    [
        *(("", f"a {row}") for row in ("none", "asnorm1 5", "qmf 20", *METHODS[3:])),
        ("", ""),
        ("q", "a qmf 5"),
        ("f", ""),
        ("f", "both"),
        ("f", "b none"),
    ],
)
def test_every_row_scores_as_with_labels_in_the_lists_order(here, kind, row):
    listed = [line.split() for line in Path("eval.list").read_text().splitlines()]
    assert [cells[:-1] for cells in exported(f"{kind}blind {row}")] == listed
    for option in "", "--llr":
        expected = scores(f"{kind}twin {row} {option}")
        assert scores(f"{kind}blind {row} {option}") == pytest.approx(expected, abs=1e-4)


def test_ratios_are_a_logistic_regression_on_development(here):
    labels = [cells[3] == "target" for cells in exported("dev a none")]
    model = LogisticRegression(C=1e6, class_weight="balanced", tol=1e-8)
    model.fit(scores("dev a none")[:, None], labels)
    expected = model.decision_function(scores("blind a none")[:, None])
    # Ours has a small ridge, which shows with only 48 targets.
    assert scores("blind a none --llr") == pytest.approx(expected, rel=0.04, abs=0.02)
    probabilities = scores("blind a none --format voxsrc", column=0)
    assert probabilities == pytest.approx(expit(scores("blind a none --llr")))


def test_nists_output_repeats_the_lists_headings_and_sides(here):
    vectors = speech("e", 1)
    header, *lines = exported("nist --format nist")
    assert header == ["modelid", "segment", "side", "LLR"]
    assert [" ".join(cells[:3]) for cells in lines] == ["1002 e2-3 b", "1001 e1-2 a", "1002 e2-3 a"]
    assert [float(cells[3]) for cells in lines] == list(scores("nist --llr"))
    assert scores("nist")[0] == pytest.approx(cosine(vectors["e2-0"], vectors["e5-3"]), abs=1e-6)
    assert exported("twin --format NIST")[0] == ["modelid", "segmentid", "side", "LLR"]
    assert {len(cells) for cells in exported("twin --format kaldi")} == {3}


def test_it_is_not_measured_and_its_warnings_are_published(here):
    assert "blind" not in set(load_results("results").eer["experiment"])
    warnings = " ".join(row["reason"] for row in read_rows("results/left_out.csv"))
    assert "In `qblind`: dev.table lists none of the tests" in warnings
    with pytest.warns(ScorenormWarning, match="`qmf` weighs 'duration', which this list lacks"):
        exported("qblind a qmf")
    with pytest.raises(ScorenormError, match="has no labels"):
        CliRunner().invoke(app, "bundle results blind -o x.npz", catch_exceptions=False)
    config, workflow = plan_config({"experiments": EXPERIMENTS}, plots=False)
    assert "No faults" in list(Preview(config, workflow).lines())[-1]
    job = plan_score_file(workflow.plan, workflow.scores, name := "blind/scores/a/asnorm1.k5.txt")
    text = run_with_inputs(workflow.plan, job).file(f"files/{name}").decode()
    assert [line.split() for line in text.splitlines()] == exported("blind a asnorm1 5")


def test_export_imports_no_plugin_and_replaces_no_input(copy):
    before = exported("blind a weighted:Weighted"), exported("blind a fused")
    Path("weighted.py").write_text("raise SystemExit")
    Path("mine.yaml").write_text("experiments:")
    assert (exported("blind a weighted:Weighted"), exported("blind a fused")) == before
    for arguments, message in [
        ("blind -o eval.list", "one of the inputs"),
        ("blind -o results/eer.csv", "one of the inputs"),
        ("blind -o mine.yaml", "looks like a config"),
        ("blind A", "Did you mean `a`"),
        ("blind a asnorm1 7", "sizes: 5, 20"),
        ("blind a znorm", "Choose from: none, asnorm1"),
    ]:
        with pytest.raises(ScorenormError, match=message):
            exported(arguments)


def submit(dev=None, until="submit", **keys):
    development = experiment("dev", "key", ["none"], speakers="dev.table") | (dev or {})
    experiments = {"dev": development, "e": experiment("eval", "list", None, tune_on="dev") | keys}
    return run_config({"experiments": experiments}, until=until, plots=False)


@pytest.mark.parametrize(
    ("trial", "message"),
    [
        ("e0-0 d3-1", "shares 1 ids or speakers.*'d3-1'"),
        ("e0-0 d3-9", "1 speakers' prefixes: 'd3'"),
        ("e0-0 e0-9", "no vector for 1 of .*'e0-9'"),
    ],
)
def test_shared_speakers_and_missing_vectors_are_refused(copy, trial, message):
    save("eval.ark", speech("e", 1) | {"d3-1": np.ones(12), "d3-9": np.arange(12)})
    Path("eval.list").write_text(f"{Path('eval.list').read_text()}{trial}\n")
    with pytest.raises(ScorenormError, match=message):
        submit()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tune_on": None}, "add `tune_on`"),
        ({"objective": "min_dcf"}, "Set it there"),
        ({"methods": ["snorm"]}, "lacks the methods 'snorm'"),
        ({"tune_on": None, "unlabelled": True}, "needs `trials` and `tune_on`"),
    ],
)
def test_settings_that_cannot_work_are_refused(copy, keys, message):
    with pytest.raises(ScorenormError, match=message):
        submit(until="protocol", **keys)


def test_placeholder_labels_point_to_the_key_that_ignores_them(copy):
    write("eval.zeros", [(0, *pair) for pair in np.loadtxt("eval.list", str)])
    for methods in None, ["none"]:
        with pytest.raises(ScorenormError, match="`unlabelled: true`"):
            submit(until="protocol", trials="eval.zeros", methods=methods)
    assert submit(trials="eval.zeros", unlabelled=True)


def test_a_score_target_takes_a_systems_own_name(here):
    dev = experiment("dev", "key", ["none"])
    dev["systems"] = {"CAM++": dev["systems"]["a"], "..": dev["systems"]["a"]}
    _, workflow = plan_config({"experiments": {"dev": dev}}, plots=False)
    assert plan_score_file(workflow.plan, workflow.scores, "dev/scores/CAM++/none.txt")
    for system in "cam++", "..":
        with pytest.raises(ScorenormError, match="no such system"):
            plan_score_file(workflow.plan, workflow.scores, f"dev/scores/{system}/none.txt")
    with pytest.raises(ScorenormError, match=r"mean `dev/scores/CAM\+\+`"):
        plan_score_file(workflow.plan, workflow.scores, "dev/scores/cam+/none.txt")


def test_imported_scores_on_another_scale_are_refused_but_many_targets_are_not(copy):
    dev, ours = ({"b": {"type": "scores", "scores": f"{n}.scores"}} for n in ("dev", "eval"))
    pairs, random = np.loadtxt("eval.list", str), np.random.default_rng(0)
    labels = np.loadtxt("dev.key", str)
    apart = random.normal(20 * labels[:, 0].astype(int))
    write("dev.scores", [(*row[1:], score) for row, score in zip(labels, apart, strict=True)])
    halves = random.normal(20 * (np.arange(len(pairs)) % 2))
    write("eval.scores", [(*pair, score) for pair, score in zip(pairs, halves, strict=True)])
    assert submit({"systems": dev}, systems=ours)
    write("eval.scores", [(*pair, 9 * score) for pair, score in zip(pairs, halves, strict=True)])
    with pytest.raises(ScorenormError, match="not on this one's scale"):
        submit({"systems": dev}, systems=ours)


def test_a_plugin_that_needs_a_missing_column_is_refused(copy):
    Path("timed.py").write_text(
        "class Timed:\n    def fit(self, raw): pass\n    def apply(self, raw):\n"
        "        seconds = raw.test_table['duration'].fillna(0).to_numpy()\n"
        "        return raw.decisions.score + seconds[raw.decisions.test]\n"
    )
    with pytest.raises(ScorenormError, match=r"Timed` reads the speakers table.*'duration'"):
        submit({"methods": ["timed:Timed"]})


def test_an_open_set_gives_each_tests_winner(copy):
    for name, prefix in ("dev", "d"), ("eval", "e"):
        names = list(speech(prefix, 0))
        pairs = [(m, t) for m in names[:32:4] for t in names if t[-1] != "0"]
        write(f"{name}.list", pairs)
    keys = {"task": "open_set", "methods": ["none", "tnorm"], "cohort_sizes": [5]}
    experiments = {
        "dev": experiment("dev", "list", speakers="dev.table") | keys,
        "twin": experiment("eval", "list", speakers="eval.table", tune_on="dev") | keys,
        "blind": experiment("eval", "list", tune_on="dev") | keys,
    }
    run_config({"experiments": experiments}, plots=False)
    assert [c[:2] for c in exported("blind")] == [c[:2] for c in exported("twin")]
    assert scores("blind a tnorm --llr") == pytest.approx(scores("twin a tnorm --llr"), abs=1e-5)


GENDERED = """
def function(raw):
    return raw.decisions.score + (raw.test_table["gender"] == "f").to_numpy()[raw.decisions.test]

class Class:
    def fit(self, raw): pass
    def apply(self, raw): return function(raw)

class OfCohort(Class):
    def apply(self, raw): return raw.decisions.score + (raw.cohort_table["gender"] == "f").mean()
"""


@pytest.mark.parametrize("name", ["function", "Class", "OfCohort"])
def test_a_plugin_is_not_calibrated_with_a_column_and_applied_without_it(copy, name):
    Path("gendered.py").write_text(GENDERED)
    for table, ids in ("dev", [*speech("d", 0), *speech("c", 0)]), ("eval", speech("e", 0)):
        rows = [(n, speaker_of(n), "fm"[int(speaker_of(n)[1:]) % 2]) for n in ids]
        rows = [("id", "speaker", "gender"), *rows]
        write(f"{table}.table", rows if table == "dev" else [row[::2] for row in rows])
    dev = {"methods": [f"gendered:{name}"]}
    with pytest.raises(ScorenormError, match=f"{name}` gives other scores without .*gender"):
        submit(dev)
    if name != "OfCohort":
        assert submit(dev, speakers="eval.table")
    if name == "Class":
        with pytest.raises(ScorenormError, match="gives other scores without"):
            submit(dev, "fuse", trials="eval.key", speakers="eval.utt2spk", **dev)


def test_fused_cannot_weigh_a_size_that_the_list_does_not_reach(copy, monkeypatch):
    monkeypatch.setattr("scorenorm.evaluation.splits.FEWEST_TRIALS", 4)
    for name, prefix, models in ("dev", "d", 8), ("eval", "e", 5):
        names = list(speech(prefix, 0))
        write(
            f"{name}.list", [(m, t) for m in names[: 4 * models : 4] for t in names if t[-1] != "0"]
        )
    keys = {
        "task": "open_set",
        "methods": ["none", "ucn", "fused"],
        "cohort_sizes": [2, 6],
        "folds": 8,
    }
    experiments = {
        "dev": experiment("dev", "list", speakers="dev.table") | keys,
        "blind": experiment("eval", "list", tune_on="dev") | keys,
    }
    with pytest.raises(ScorenormError, match=r"weighs ucn \(K = 6\), which this list"):
        run_config({"experiments": experiments}, plots=False)
        exported("blind a fused")


def test_a_size_that_only_some_repeats_reach_is_not_chosen():
    def record(size, value):
        row = {"system": "s", "variant": "", "method": "asnorm1", "cohort_size": size}
        return row | {"eer_pct": value, "value": value, "metric": "eer_pct", "repeats": 2}

    tables = {"eer": [record(5, 3), record(5, 3), record(20, 1)], "overall": []}
    tables["recommendation"] = [record(None, 2) | {"method": "none"}]
    choice = choice_of(Mock(json=tables.get), ["s", ""], [["s", ""]], lambda row: True)
    assert choice.sizes == {"none": None, "asnorm1": 5}


def test_speakers_of_any_of_developments_repeats_are_refused(here, tmp_path):
    plan = plan_config({"experiments": EXPERIMENTS}, plots=False)[1].plan
    job = next(job for job in plan.jobs.values() if job.rule == "submit")
    given = map_inputs(lambda path: run_with_inputs(plan, plan.jobs[path]), job.inputs)
    given["chosen_on"].append(given["run"]["protocol"])
    with pytest.raises(ScorenormError, match="shares 64 ids"):
        stored(tmp_path, submit_stage, **given, **job.params)
