import html
import json
import re
import shlex

import pytest

from scorenorm import Recogniser
from scorenorm.report.words import method_at
from scorenorm.store.names import file_name

from launching import scorenorm
from running import read_rows, run_config


def markdown_rows(path):
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line[:1] == "|"]
    return [line[2:-2].split(" | ") for line in lines[:1] + lines[2:]]


def rows_of(results, experiment, table="eer"):
    return [row for row in read_rows(results / f"{table}.csv") if row["experiment"] == experiment]


def published(folder):
    paths = [*folder.glob("*.csv"), *folder.glob("tables/*"), *folder.glob("plots/*/*")]
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def test_each_task_gets_its_plots_in_both_formats(results):
    def names(experiment, suffix):
        return {path.stem for path in (results / "plots" / experiment).glob(f"*.{suffix}")}

    open_set = "differences eer-by-k heat-map det bayes-error dir enrolled distributions maxima"
    open_set += " tippett ece"
    prompted = "differences det bayes-error tippett ece det-tnorm_phone phones"
    for suffix in ("png", "pdf"):
        assert names("watchlist", suffix) == {
            "answer",
            *(f"cosine.{name}" for name in open_set.split()),
        }
        assert names("digits", suffix) == {
            "answer",
            "det-by-enrolment",
            *(f"hmm.enrol_utterances=2.{name}" for name in prompted.split()),
        }


def test_every_plot_has_a_caption_that_owns_up_to_synthetic_speech(config, results):
    captions = {}
    for artifact in run_config(config, until="plots"):
        captions |= artifact.json("captions")
    assert {results / path for path in captions} == set(results.glob("plots/*/*.png"))
    for path, caption in captions.items():
        assert ("Synthetic speech" in caption) == path.startswith("plots/digits/")


def test_names_are_safe_in_paths_and_spreadsheets(results, hostile):
    experiment, systems = hostile
    assert len(list((results / "plots" / file_name(experiment)).glob("*.det.png"))) == 2
    assert {row["system"] for row in rows_of(results, experiment)} == {systems[0], "'=1+1"}
    assert "<script>" not in (results / "tables" / "methods.tex").read_text(encoding="utf-8")


def test_the_pages_command_bundles_the_threshold_that_the_page_gives(results, tmp_path):
    page = html.unescape((results / "report.html").read_text("utf-8"))
    _, *arguments = shlex.split(re.findall('class="command">(.*)</pre>', page)[0])
    done = scorenorm(*arguments, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    shown = re.findall(r"accept scores from (\S+)\.", page)[0]
    assert f"{Recogniser.load(tmp_path / 'recogniser.npz').threshold:.6g}" == shown


def test_the_wide_table_gives_each_methods_lowest_eer_and_its_size(results):
    header, *rows = markdown_rows(results / "tables" / "methods.md")
    cells = {
        row[0].split("(")[1][:-1]: row[header.index("watchlist, cosine, OSI-EER, %")]
        for row in rows
    }
    measured = rows_of(results, "watchlist")
    lowest = min(float(row["eer_pct"]) for row in measured)
    for method in ("cn", "ucn"):
        best = min(
            (r for r in measured if r["method"] == method), key=lambda r: float(r["eer_pct"])
        )
        assert f"{float(best['eer_pct']):.2f} ({best['cohort_size']})" in cells[method]
    (bold,) = (cell for cell in cells.values() if cell.startswith("**"))
    assert bold.startswith(f"**{lowest:.2f}")
    assert cells["snorm"] == "–"
    assert "digits (synthetic), hmm, enrol_utterances=6, EER, %" in header


def test_paper_b_tables_follow_from_eer_csv(results):
    eers = {(r["variant"], r["method"]): float(r["eer_pct"]) for r in rows_of(results, "digits")}
    none = [eers[f"enrol_utterances={n}", "none"] for n in (2, 6)]
    assert markdown_rows(results / "tables" / "digits.enrolment.md") == [
        ["Enrolment utterances", "MLLR"],
        ["2", f"{none[0]:.2f}"],
        ["6", f"{none[1]:.2f}"],
    ]
    _, _, (_, method, eer, gain, *_), *_ = markdown_rows(results / "tables" / "digits.tnorm.md")
    normalised = eers["enrol_utterances=2", "tnorm_phone"]
    assert (method, eer) == ("Phone T-norm (tnorm_phone), K = 4", f"{normalised:.2f}")
    assert float(gain) == pytest.approx(100 * (none[0] - normalised) / none[0], abs=0.051)
    for path in results.glob("tables/digits.*"):
        assert "Synthetic speech" in path.read_text(encoding="utf-8")


def test_the_summary_names_the_recommended_method_in_aligned_columns(config, results):
    (report,) = run_config(config, until="report")
    header, *lines = report.file("summary.txt").decode().splitlines()
    (line,) = (line for line in lines if line.startswith("watchlist "))
    (best,) = rows_of(results, "watchlist", "recommendation")
    assert line[header.index("best method") :].startswith(method_at(best["method"], key=True))
    assert line[header.index("error") :].startswith(f"OSI-EER {float(best['value']):.2f} %")


def test_reordered_keys_give_the_same_bytes(config, hostile, tmp_path):
    name = hostile[0]
    forwards = {"experiments": {name: config["experiments"][name] | {"methods": ["none"]}}}
    backwards = json.loads(json.dumps(forwards), object_pairs_hook=lambda p: dict(reversed(p)))
    first, second = (
        published(run_config(each | {"results": str(tmp_path / str(n))}))
        for n, each in enumerate((forwards, backwards))
    )
    assert first == second
    assert any(path.suffix == ".pdf" for path in first)


def test_a_sweep_plots_only_its_best_variant(config, hostile, tmp_path):
    experiment = config["experiments"][hostile[0]]
    system = experiment["systems"]["=1+1"] | {"cohort_sample": [5, 10, 20, 40]}
    swept = {"systems": {"s": system}, "methods": ["none", "snorm"], "objective": "min_dcf"}
    results = run_config({"results": str(tmp_path), "experiments": {"e": experiment | swept}})
    best = min(rows_of(results, "e"), key=lambda row: float(row["min_dcf"]))
    plotted = {path.name.split(".")[1] for path in results.glob("plots/e/s.*")}
    assert plotted == {best["variant"], "cohort-members"}
    assert f"**{float(best['min_dcf']):.3f}**" in (results / "tables/methods.md").read_text("utf-8")
    page = (results / "report.html").read_text("utf-8")
    assert re.search(r"1 of 4\s+variants", page)
    (unplotted,) = re.findall("No plots of their own: .*", page)
    assert unplotted.count("cohort_sample=") == 3 and f"({best['variant']})" not in unplotted
    assert (results / "plots/e/systems.pdf").exists()
