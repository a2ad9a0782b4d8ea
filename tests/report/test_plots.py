import warnings
from statistics import NormalDist

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text

from scorenorm.norms.catalogue import METHODS
from scorenorm.report.plots.curves import Curve, det_limits, det_sheet, thinned
from scorenorm.report.plots.sheet import Sheet, house_style, named
from scorenorm.report.plots.style import Palette

probit = NormalDist().inv_cdf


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
    assert all(low < probit(eer / 100) < high for eer in eers)
    assert low < probit(0.01)


@pytest.mark.parametrize("eer", [0.01, 5, 50])
def test_det_ticks_stand_at_the_probits_of_their_labels(eer):
    (panel,) = det_sheet([Curve("none", {}, eer, np.zeros(1), np.zeros(1))], "EER").panels
    for axis in (panel.xaxis, panel.yaxis):
        labelled = [probit(float(label.get_text()) / 100) for label in axis.get_ticklabels()]
        assert len(labelled) >= 4
        assert axis.get_ticklocs() == pytest.approx(labelled, abs=1e-5)


def test_a_det_without_errors_says_why_it_is_empty():
    sheet = det_sheet([Curve("none", {}, 0, np.zeros(0), np.zeros(0))], "EER")
    sheet.files("Title", "", synthetic=False)
    words = " ".join(texts(sheet))
    assert "No curve to show" in words
    assert "none: 0.00 %, off the axes" in words


@pytest.mark.parametrize("task", METHODS)
def test_no_two_methods_of_a_task_look_alike(task):
    methods = [*METHODS[task], "fused", "mine:first", "mine:second"]
    looks = {tuple(Palette(methods).line(method).values()) for method in methods}
    assert len(looks) == len(methods)


def test_names_stay_text():
    sheet, _ = drawn(r"_$\frac{x_1$ é Ж 说")
    assert texts(sheet).count(r"_$\frac{x_1$ é Ж \u8bf4") == 2


def test_files_depend_on_neither_the_clock_nor_the_users_settings(monkeypatch):
    sheet, files = drawn("a", synthetic=True)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    with matplotlib.rc_context({"axes.facecolor": "red", "text.usetex": True}):
        assert drawn("a", synthetic=True)[1] == files
    assert "Synthetic speech" in texts(sheet)
    assert b"/Type3" not in files["pdf"]


def test_a_pdf_embeds_its_font_once():
    assert drawn("Differences in identification")[1]["pdf"].count(b"/FontFile2") == 1
