import warnings
from unittest.mock import Mock

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text
from scipy.stats import norm

from scorenorm.metrics.roc import Roc
from scorenorm.norms.catalogue import METHODS
from scorenorm.protocols.trials import Trials
from scorenorm.report.plots.curves import Curve, bayes_error, det_sheet
from scorenorm.report.plots.det import det_limits, thinned
from scorenorm.report.plots.rates import difference_sheet
from scorenorm.report.plots.scores import _OpenSetScores
from scorenorm.report.plots.sheet import Sheet, house_style, named
from scorenorm.report.plots.style import Palette
from scorenorm.report.words import METHODS as NAMES
from scorenorm.scores import Decisions, RawScores


def texts(sheet):
    return [text.get_text() for text in sheet.figure.findobj(Text)]


def drawn(label, synthetic=False):
    with house_style(), warnings.catch_warnings(action="error"):
        sheet = Sheet()
        sheet.panels[0].plot([0, 1], **named(label))
        return sheet, sheet.files("Title", label, synthetic=synthetic)


def test_a_million_points_thin_to_a_few_thousand_on_the_same_path():
    x, y = np.sort(np.random.default_rng(0).normal(size=(2, 1_000_000)))
    thin_x, thin_y = thinned(x, y, cell=0.004)
    assert len(thin_x) < 10_000
    assert (thin_x[0], thin_x[-1]) == (x[0], x[-1])
    assert np.abs(np.interp(x, thin_x, thin_y) - y).max() < 0.004


@given(st.lists(st.floats(0.0001, 99.9999), min_size=1, max_size=5))
def test_det_axes_hold_every_crossing_and_one_percent(eers):
    low, high = det_limits(eers)
    assert all(low < eer < high for eer in eers)
    assert low < 1


def det_of(targets, nontargets, row):
    """The row's last column is the objective."""
    outline = {"effective_prior": 0.001, "false_alarm_rate": 0.0005}
    findings = Mock(metric=[*row][-1], metric_name="objective", outline=outline)
    subject = Mock(scores=lambda row: (targets, nontargets), findings=findings)
    return det_sheet([Curve(subject, row, "none", {"color": "black"})])


@pytest.mark.parametrize("column, quoted", [("min_dcf", "0.500"), ("miss_at_fa_pct", "0.50 %")])
def test_a_det_covers_marks_and_quotes_its_objective(column, quoted):
    rng = np.random.default_rng(0)
    targets, nontargets = rng.normal(3.5, size=300), rng.normal(size=100_000)
    sheet = det_of(targets, nontargets, {"eer_pct": 4, column: 0.5})
    rates = np.array([[(nontargets >= t).mean(), (targets < t).mean()] for t in targets])
    expected = rates[(rates @ [999, 1]).argmin()]
    if column == "miss_at_fa_pct":
        expected = np.array([0.0005, rates[rates[:, 0] <= 0.0005, 1].min()])
    (panel,) = sheet.panels
    [point] = panel.lines[1].get_xydata()
    assert point == pytest.approx(100 * expected)
    assert panel.get_xlim()[0] < point[0] and point[1] < panel.get_ylim()[1]
    assert panel.lines[0].get_label() == f"none: {quoted}"


def test_an_operating_point_without_false_alarms_is_drawn_hollow():
    (panel,) = det_of([0.5, 2, 3, 4], [0, 0, 0, 1], {"eer_pct": 25, "min_dcf": 0.25}).panels
    assert panel.lines[1].get_xydata().tolist() == [[12.5, 25]]
    assert panel.lines[1].get_markerfacecolor() == "white"


def test_a_det_without_errors_says_why_it_is_empty():
    sheet = det_of([1.0], [0.0], {"eer_pct": 0})
    sheet.files("Title", "", synthetic=False)
    words = " ".join(texts(sheet))
    assert "No curve to show" in words
    assert "none: 0.00 %, off the axes" in words


def test_the_bayes_error_of_true_llrs_is_that_of_two_gaussians():
    """With means of ±2 and a variance of 4, a score is its own log-likelihood ratio."""
    labels = np.arange(200_000) % 2
    llrs = np.random.default_rng(0).normal(4 * labels - 2, 2)
    subject = Mock(llrs={"none": Roc(llrs[1::2], llrs[::2])}, palette=Palette([]))
    subject.best, subject.findings.outline = {"none": {"cohort_size": None}}, {"target_prior": 0.01}
    (panel,) = bayes_error(subject)[0].panels
    for line in panel.lines[:2]:
        priors, costs = line.get_xydata()[30:].T
        thresholds = np.log((1 - priors) / priors)
        errors = priors * norm.cdf(thresholds, 2, 2) + (1 - priors) * norm.sf(thresholds, -2, 2)
        assert costs == pytest.approx(errors / np.minimum(priors, 1 - priors), abs=0.03)


def test_every_built_in_method_has_the_name_that_people_say():
    assert {name for methods in METHODS.values() for name in methods} <= NAMES.keys()


@pytest.mark.parametrize("task", METHODS)
def test_no_two_methods_of_a_task_look_alike(task):
    methods = [*METHODS[task], "fused", "mine:first", "mine:second"]
    looks = {tuple(Palette(methods).line(method).values()) for method in methods}
    assert len(looks) == len(methods)


def test_names_stay_text():
    sheet, _ = drawn(r"_$\frac{x_1$ é Ж 说")
    assert texts(sheet).count(r"_$\frac{x_1$ é Ж \u8bf4") == 2


def test_names_on_an_axis_stay_text():
    with house_style(), warnings.catch_warnings(action="error"):
        sheet = difference_sheet([("$说", "black", None)], "EER", "eer_pct")
        sheet.files("Title", "", synthetic=False)
    assert r"$\u8bf4" in texts(sheet)


def test_files_depend_on_neither_the_clock_nor_the_users_settings(monkeypatch):
    sheet, files = drawn("a", synthetic=True)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    with matplotlib.rc_context({"axes.facecolor": "red", "text.usetex": True}):
        assert drawn("a", synthetic=True)[1] == files
    assert "Synthetic speech" in texts(sheet)
    assert b"/Type3" not in files["pdf"]


def test_a_pdf_embeds_its_font_once():
    assert drawn("Differences in identification")[1]["pdf"].count(b"/FontFile2") == 1


@pytest.mark.parametrize("tests", [4, 600_000])
def test_an_open_sets_histograms_keep_every_target_and_sample_the_rest(monkeypatch, tests):
    trials = Mock(test=np.arange(0, tests, 2), model=np.ones(tests // 2, int))
    world = np.arange(tests, dtype=float)
    watchlist = np.tile(world[:, None] - 1, 3)
    watchlist[trials.test, trials.model] += 2
    raw = RawScores(Decisions.of_winners(trials, watchlist), watchlist, world=world)
    monkeypatch.setattr(RawScores, "load", lambda _, **options: raw)
    monkeypatch.setattr(Trials, "load", lambda _: trials)
    drawn = _OpenSetScores(Mock(raw=Mock(array=lambda name: watchlist)))
    assert drawn.targets.tolist() == [1] * (tests // 2)
    assert set(drawn.nontargets) == {-1}
    assert len(drawn.nontargets) == pytest.approx(min(3 * tests, 500_000) * 5 / 6, rel=0.01)
    assert ("random 500,000 of the 1,800,000" in drawn.sampling) == (tests > 4)
