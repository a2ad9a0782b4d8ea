"""Choosing a cohort of synthetic vectors, from a config to scores, tables and bundles."""

from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import yaml
from vectors import asnorm1_by_hand, cosine, example, save, speaker_of, write, write_embeddings

from scorenorm import Recogniser, load_results
from scorenorm.backends.embedded import Embedded
from scorenorm.errors import ScorenormError
from scorenorm.recogniser.build import build_bundle
from scorenorm.report.findings import Findings
from scorenorm.report.plots.gallery import gallery

from running import normalised, plan_config, run_config

SYSTEM = {"type": "embeddings", "vectors": "eval.ark", "cohort": "cohort.ark"}
SYSTEM |= {"cohort_speakers": "cohort.csv", "cohort_average": False}
LABEL_FREE = "znorm tnorm snorm ztnorm tznorm hnorm asnorm1 asnorm2 cn ucn atnorm adnorm"


def gender(name):
    return "fm"[int(speaker_of(name)[1:]) % 2]


def condition(name):
    return "clean" if name.endswith("-0") else "phone"


def describe(path, names):
    rows = [f"{n},{speaker_of(n)},{gender(n)},{condition(n)},{n[-1]}.0\n" for n in names]
    Path(path).write_text("".join(["id,speaker,gender,condition,Take\n", *rows]))


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vectors, cohort, pairs = write_embeddings()
    describe("eval.csv", vectors)
    describe("cohort.csv", cohort)
    return vectors, cohort, pairs


def experiment(system, **keys):
    listed = {"task": "verification", "trials": "trials.txt", "speakers": "eval.csv"}
    listed |= {"methods": ["asnorm1"], "cohort_sizes": [3], "bootstrap_draws": 200}
    return listed | {"systems": {"s": SYSTEM | system}} | keys


def config(system, **keys):
    return {"experiments": {"e": experiment(system, **keys)}}


def members(system, **keys):
    """The ids in each run's cohort."""
    raws = run_config(config(system, **keys), until="gather", plots=False)
    return [set(Embedded.load(raw).member_table["id"]) for raw in raws]


@pytest.mark.parametrize(
    "where, keeps",
    [
        ({"gender": "Female"}, lambda name: gender(name) == "f"),
        ("sex=m, take=1", lambda name: gender(name) == "m" and name.endswith("-1")),
        ([{"speaker": ["c1", "c4"]}], lambda name: speaker_of(name) in ("c1", "c4")),
    ],
)
def test_a_filter_gives_the_scores_of_the_members_that_it_keeps(data, where, keeps):
    vectors, cohort, pairs = data
    kept = [vector for name, vector in cohort.items() if keeps(name)]
    expected = [asnorm1_by_hand(vectors[m], vectors[t], kept, 3) for m, t in pairs]
    scores = normalised(config({"cohort_where": where}))["asnorm1"].scores(3)
    assert scores == pytest.approx(expected, rel=1e-3, abs=1e-3)


def test_a_filter_comes_before_the_speakers_means(data):
    vectors, cohort, pairs = data
    kept = [vector for name, vector in cohort.items() if condition(name) == "clean"]
    system = {"cohort_where": {"condition": "clean"}, "cohort_average": True}
    expected = [asnorm1_by_hand(vectors[m], vectors[t], kept, 3) for m, t in pairs]
    assert normalised(config(system))["asnorm1"].scores(3) == pytest.approx(expected, abs=1e-2)


def test_the_experiments_table_can_describe_the_cohort(data):
    describe("both.csv", [*data[0], *data[1]])
    write("cohort_utt2spk", [(name, speaker_of(name)) for name in data[1]])
    for table in None, "cohort_utt2spk":
        system = {"cohort_speakers": table, "cohort_where": {"gender": "f"}}
        assert members(system, speakers="both.csv") == [{n for n in data[1] if gender(n) == "f"}]


@pytest.mark.parametrize("column, value_of", [("gender", gender), ("condition", condition)])
def test_matching_equals_a_filter_for_each_tests_value(data, column, value_of):
    Path("mine.py").write_text(
        "def centred(raw):\n"
        "    assert len(raw.cohort_table) == len(raw.vectors.members) == raw.cohort.size\n"
        "    means = raw.cohort.of_tests(slice(None)).mean(axis=1)\n"
        "    return raw.decisions.score - means[raw.decisions.test]\n"
    )
    methods, of_trials = (
        [*LABEL_FREE.split(), "mine:centred"],
        np.array([value_of(t) for _, t in data[2]]),
    )
    matched = normalised(config({"cohort_match": column}, methods=methods))
    for value in set(of_trials.tolist()):
        filtered = normalised(config({"cohort_where": {column: value}}, methods=methods))
        for method in methods:
            [size] = matched[method].sizes
            ours, theirs = (e[method].scores(size)[of_trials == value] for e in (matched, filtered))
            assert ours == pytest.approx(theirs, rel=1e-3, abs=1e-3), method


def test_matched_means_are_of_a_speakers_vectors_with_one_value(data):
    vectors, cohort, pairs = data
    system = {"cohort_match": "condition", "cohort_average": True}
    expected = []
    for model, test in pairs:
        alike = [
            cosine(vectors[test], v) for n, v in cohort.items() if condition(n) == condition(test)
        ]
        expected.append((cosine(vectors[model], vectors[test]) - np.mean(alike)) / np.std(alike))
    scores = normalised(config(system, methods=["tnorm"]))["tnorm"].scores(None)
    assert scores == pytest.approx(expected, abs=1e-3)


def test_matched_sizes_stop_at_the_smallest_group():
    system = {"cohort_match": "gender", "cohort_where": [{"speaker": ["c0", "c1", "c3", "c5"]}]}
    assert normalised(config(system, cohort_sizes="all"))["asnorm1"].sizes == [2]


def test_people_are_drawn_whole_nested_and_afresh_in_each_repeat():
    *drawn, everyone = members({"cohort_people": [3, 6, "all"]}, repeats=2)
    assert [len(each) for each in drawn] == [6, 6, 12, 12]
    assert [len(set(map(speaker_of, each))) for each in drawn] == [3, 3, 6, 6]
    assert drawn[0] < drawn[2] < everyone and drawn[1] < drawn[3] and drawn[2] != drawn[3]
    assert members({"cohort_people": 3}) == drawn[:1]


def test_a_study_gives_its_tables_plots_and_bundles(data):
    vectors, cohort, _ = data
    system = {"cohort_people": [3, 6], "cohort_match": [None, "condition"]}
    study = config(system, repeats=2, methods=["none", "asnorm1"])
    results = run_config(study, plots=False)
    found = load_results(results)
    assert found.metrics["cohort_speakers"].tolist() == [3, 3, 6, 6] * 2
    assert len(found.variants.query("method == reference_method == 'asnorm1'")) == 6
    spread = found.repeats.set_index("method")["eer_std_pct"]
    assert spread["none"].isna().all() and spread["asnorm1"].notna().any()
    assert len((results / "e/trials.csv").read_text().splitlines()) == 1 + len(data[2])

    plan = plan_config(study)[1].plan
    outline = next(job.params["experiment"] for job in plan.jobs.values() if job.rule == "plots")
    findings = Findings(outline, found.tables)
    runs = [Mock(findings=findings, run=run, best={}) for run in outline["runs"]]
    plots = {entry.name: entry.plot for entry in gallery(runs)}
    assert "with AS-norm 1, minus" in plots["variants"]()[1]
    sheet, caption = plots["s.cohort_match=null.cohort-speakers"]()
    own = found.eer.query("method == 'asnorm1' and variant.str.contains('null')")
    few, more = own.groupby("variant")["eer_pct"].mean()
    assert sheet.panels[0].lines[1].get_xydata() == pytest.approx(np.array([[3, few], [6, more]]))
    assert f"From 3 to 6 speakers, the EER of AS-norm 1 changes by {more - few:.2f}" in caption

    row = {"system": "s", "method": "asnorm1", "size": 3, "repeat": 1}
    with pytest.raises(ScorenormError, match="cannot be bundled: with `cohort_match`"):
        build_bundle(results, "e", variant="cohort_match=condition cohort_people=3", **row)
    bundle = build_bundle(results, "e", variant="cohort_match=null cohort_people=3", **row)
    kept = [cohort[name] for name in members({"cohort_people": 3}, repeats=2)[1]]
    expected = asnorm1_by_hand(vectors["s0-0"], vectors["s1-1"], kept, 3)
    score = Recogniser(bundle).verify("s0-0", vectors["s1-1"]).score
    assert score == pytest.approx(expected, rel=1e-3)


def test_tune_on_needs_the_same_cohort_in_each_repeat(data):
    vectors, _, pairs = data
    rng = np.random.default_rng(1)
    others = {f"d{n[1:]}": v + rng.normal(0, 0.3, len(v)) for n, v in vectors.items()}
    save("eval.ark", vectors | others)
    describe("eval.csv", vectors | others)
    write("dev.txt", [(int(m[:2] == t[:2]), f"d{m[1:]}", f"d{t[1:]}") for m, t in pairs])
    system = {"cohort_people": 8, "cohort_match": "condition"}

    def both(here, there, **changes):
        dev = experiment(system | changes, trials="dev.txt", repeats=there)
        return {"experiments": {"dev": dev, "e": experiment(system, tune_on="dev", repeats=here)}}

    for here in 1, 2:
        found = load_results(run_config(both(here, 2), plots=False))
        assert found.metrics.query("experiment == 'e'")["cllr"].notna().all()
    labelled = found.scores("e", "s", "asnorm1", 3)["score"]
    write("unlabelled.txt", pairs)
    submission = both(1, 2)
    submission["experiments"]["e"] |= {"trials": "unlabelled.txt", "unlabelled": True}
    [submitted] = run_config(submission, until="submit", plots=False)
    assert submitted.array("asnorm1/3/scores") == pytest.approx(labelled.to_numpy(), rel=1e-4)
    with pytest.raises(ScorenormError, match=r"another draw of the cohort .* in repeat 1"):
        plan_config(both(2, 1))
    with pytest.raises(ScorenormError, match="another `cohort_where`"):
        plan_config(both(1, 1, cohort_where={"gender": "f"}))


@pytest.mark.parametrize(
    "system, keys, message",
    [
        ({"cohort_where": {"condition": "cleen"}}, {}, "leaves no cohort.*'cleen'.*'clean'"),
        ({"cohort_where": {"gender": "f", "speaker": "c1"}}, {}, "the other columns leave"),
        ({"cohort_where": [{"take": [0, 7]}]}, {}, "'take' is '7' for none"),
        ({"cohort_where": {"gendre": "f"}}, {}, "'gendre' is not there in the cohort's.*gender"),
        ({"cohort_where": "women"}, {}, "names no column"),
        ({"cohort_where": {"gender": {"is": "f"}}}, {}, "give `gender` a value"),
        ({"cohort_where": {"gender": "f"}, "cohort_speakers": None}, {}, "no table lists them"),
        ({"cohort_people": 3, "cohort_speakers": None}, {}, "use `cohort_sample`"),
        ({"cohort_people": 7, "cohort_where": {"gender": "f"}}, {}, "only 6 speakers after"),
        ({"cohort_people": 0}, {}, "cohort_people"),
        ({"cohort_match": "language"}, {}, "'language' is not there in the cohort's"),
        ({"cohort_match": "take"}, {}, "'take' is '2', which fewer than 2"),
        ({"cohort_match": "gender"}, {"speakers": "utt2spk"}, "not there in the experiment's"),
        ({"cohort_match": "gender"}, {"methods": ["mine:Mine"]}, "plug-in class is fitted once"),
        ({"cohort_match": "gender", "cohort": None, "cohort_speakers": None}, {}, "no cohort"),
        ({"cohort_average": True, "cohort_speakers": None}, {}, "needs `cohort_speakers`"),
        ({}, {"repeats": 2}, "no speakers to draw.*`cohort_people`"),
    ],
)
def test_a_choice_that_cannot_be_made_is_refused(system, keys, message):
    Path("mine.py").write_text(
        "class Mine:\n    def fit(self, raw): ...\n    def apply(self, raw): ...\n"
    )
    with pytest.raises(ScorenormError, match=message):
        members(system, **keys)


def test_the_docs_config_plans_on_the_real_vectors(real_data):
    for folder in "embeddings", "mixed":
        Path(folder).symlink_to(real_data / folder)
    workflow = plan_config(yaml.safe_load(example("cohorts.md", "yaml")))[1]
    assert len(workflow.scores) == 6 + 4 * 3


@pytest.mark.parametrize("matches", [[None, "gender"], ["gender", None]])
def test_the_report_offers_to_bundle_only_the_unmatched_variant(matches):
    plan = plan_config(config({"cohort_match": matches}))[1].plan
    outline = next(job.params["experiment"] for job in plan.jobs.values() if job.rule == "plots")
    assert [run["bundles"] for run in outline["runs"]] == [each is None for each in matches]
