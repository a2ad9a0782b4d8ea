import re
import shutil
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from scorenorm import (
    ScorenormError,
    ScorenormWarning,
    cllr,
    eer,
    load_results,
    plot_det,
    read_trials,
    read_vectors,
)
from scorenorm.store.published import RESULTS, read_receipts, write_receipt

import builders
from launching import ROOT
from running import read_rows, run_config

SYSTEMS = ["007", "=1+1", "NA", "cosine"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    files = builders.embeddings(folder, speakers=30)
    system = {"type": "embeddings", "vectors": str(files.vectors), "cohort": str(files.cohort)}
    experiment = {
        "task": "verification",
        "trials": str(files.trials),
        "speakers": str(files.utt2spk),
        "systems": dict.fromkeys(SYSTEMS, system),
        "methods": ["none", "snorm", "asnorm1"],
        "cohort_sizes": [5, 10],
        "bootstrap_draws": 200,
        "folds": 4,
    }
    config = {"results": str(folder / "results"), "seed": 3, "experiments": {"mixed": experiment}}
    run_config(config, plots=False)
    return folder


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder / "results", tmp_path / "results")


def by_class(trials, column):
    return [trials[column][trials["label"] == label] for label in ("target", "nontarget")]


def test_the_manuals_code_makes_a_table_and_a_figure(folder, monkeypatch):
    monkeypatch.chdir(folder)
    page, names = (ROOT / "docs" / "notebooks.md").read_text("utf-8"), {}
    for code in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(code, names)
    names["plt"].close("all")
    row = next(row for row in read_rows("results/best.csv") if row["method"] == "asnorm1")
    assert f"AS-norm 1 & {float(row['held_out_eer_pct']):.2f} &" in (folder / "eer.tex").read_text()
    assert (folder / "det.pdf").read_bytes().startswith(b"%PDF")
    legend = [text.get_text() for text in names["ax"].get_legend().get_texts()]
    assert legend == ["Raw scores", "AS-norm 1", "Euclidean distance"]


def test_tables_keep_their_columns_and_names_stay_text(folder):
    results = load_results(folder / "results")
    assert set(results.tables) == {"search", *(path.stem for path in folder.glob("*/*.csv"))}
    assert list(results.eer) == list(read_rows(folder / "results/eer.csv")[0])
    assert results.recommendation["system"].tolist() == SYSTEMS
    assert set(results.eer["variant"]) == {""}
    assert set(results.eer["cohort_size"].dropna().map(str)) == {"5", "10"}
    assert results.comparisons["real"].dtype == "boolean"
    assert all(set(ties) <= {"none", "snorm", "asnorm1"} for ties in results.recommendation["ties"])
    with pytest.raises(AttributeError, match="Did you mean `repeats`"):
        _ = results.repeat


def test_every_rows_scores_give_its_eer(folder):
    results = load_results(folder / "results")
    for row in results.eer.query("system == '=1+1'").itertuples():
        trials = results.scores(row.experiment, row.system, row.method, row.cohort_size)
        assert 100 * eer(*by_class(trials, "score")) == pytest.approx(row.eer_pct)
    assert trials[["model", "test", "label"]].equals(read_trials(folder / "trials.txt"))


def test_llrs_are_those_behind_the_calibration_table(folder):
    results = load_results(folder / "results")
    trials = results.scores("mixed", "NA", "snorm")
    (expected,) = results.calibration.query("system == 'NA' and method == 'snorm'")["cllr"]
    assert cllr(*by_class(trials, "llr")) == pytest.approx(expected)


def test_a_folder_of_the_release_opens(tmp_path):
    shutil.unpack_archive(ROOT / "tests/release/format_1.tar.xz", tmp_path)
    results = load_results(tmp_path / "results")
    published = read_rows(tmp_path / "results/eer.csv")
    assert results.eer["eer_pct"].tolist() == [float(row["eer_pct"]) for row in published]
    assert results.weights.empty
    assert results.recommendation["threshold"].isna().all()
    lines = [line.split() for line in (tmp_path / "asnorm1.exported").read_text().splitlines()]
    trials = results.scores("pairs", "cosine", "asnorm1")
    assert trials.to_numpy().tolist() == [[m, t, float(s), label] for m, t, s, label in lines]


def test_tables_open_without_the_store_but_scores_do_not(copy):
    shutil.rmtree(copy / "store")
    results = load_results(copy)
    assert len(results.best) == 3 * len(SYSTEMS)
    with pytest.raises(ScorenormError, match="no finished run"):
        results.scores("mixed", "cosine", "none")


def test_an_edited_table_is_named(copy):
    text = (copy / "best.csv").read_text()
    (copy / "best.csv").write_text(text.replace("cosine", "mine"))
    with pytest.warns(ScorenormWarning, match="best.csv has been edited"):
        load_results(copy)
    (copy / "best.csv").write_text(text.replace(",", ";"))
    with pytest.raises(ScorenormError, match=r"best\.csv: this is not as scorenorm wrote it"):
        load_results(copy)


def test_scores_of_a_later_run_are_not_mixed_with_earlier_tables(copy):
    results = load_results(copy)
    write_receipt(copy, read_receipts(copy)[RESULTS]._replace(key="later"))
    with pytest.raises(ScorenormError, match="Call `load_results` again"):
        results.scores("mixed", "cosine", "none")


def test_vectors_and_unlabelled_trials_keep_their_ids(tmp_path):
    np.savez(tmp_path / "v.npz", **{"007": [1, 2], "NA": [3, 4]})
    (tmp_path / "pairs").write_text("007 NA\n")
    assert read_vectors(tmp_path / "v.npz").T.to_dict("list") == {"007": [1, 2], "NA": [3, 4]}
    assert read_trials(tmp_path / "pairs").to_dict("list") == {"model": ["007"], "test": ["NA"]}


def gaussian_trials(separation, count=2000):
    target = np.arange(count) % 4 == 0
    scores = np.random.default_rng(0).normal(size=count) + separation * target
    return pd.DataFrame({"score": scores, "label": target})


def test_a_det_curve_lies_on_scikit_learns_roc_whatever_the_labels_spelling():
    trials = gaussian_trials(2)
    false_alarms, hits, _ = roc_curve(trials["label"], trials["score"], drop_intermediate=False)
    expected = {*zip((100 * false_alarms).round(6), (100 - 100 * hits).round(6), strict=True)}
    words = trials.assign(label=np.where(trials["label"], "target", "nontarget"))
    words.loc[len(words)] = 9.0, "misidentified"
    for spelt in (trials, trials.astype({"label": int}), words):
        points = plot_det(spelt, Figure().subplots()).lines[0].get_xydata().round(6)
        assert len(points) > 100
        assert set(map(tuple, points)) <= expected


@pytest.mark.parametrize("separations", [(0.1, 5.5), (5.5, 0.1), (3,)])
def test_det_axes_are_probits_with_percent_ticks_and_show_every_crossing(separations):
    ax, normal = Figure().subplots(), NormalDist()
    for separation in separations:
        plot_det(gaussian_trials(separation, 20_000), ax)
    for axis in (ax.xaxis, ax.yaxis):
        low, high = axis.get_view_interval()
        assert all(low < 100 * normal.cdf(-each / 2) < high for each in separations)
        labelled = [normal.inv_cdf(float(tick.get_text()) / 100) for tick in axis.get_ticklabels()]
        assert len(labelled) >= 4
        assert axis.get_transform().transform(axis.get_ticklocs()) == pytest.approx(labelled)


@pytest.mark.parametrize(
    ("trials", "message"),
    [
        ({"llr": [0, 1], "label": [0, 1]}, "lack the column 'score'"),
        ({"score": [0, 1], "label": ["imp", "target"]}, "have the label 'imp'"),
        ({"score": [0, 1], "label": [0, 0]}, "no target trials"),
        ({"score": [0, None], "label": [0, 1]}, "NaN"),
    ],
)
def test_trials_that_give_no_curve_are_refused(trials, message):
    with pytest.raises(ScorenormError, match=message):
        plot_det(pd.DataFrame(trials), Figure().subplots())
