"""The drawn Tippett and cross-entropy curves, against those of the `lir` package."""

from unittest.mock import Mock

import numpy as np
import pytest
from matplotlib.figure import Figure

from scorenorm.metrics.detection import cllr
from scorenorm.metrics.roc import Roc
from scorenorm.report.plots import likelihood_ratios
from scorenorm.report.plots.style import Palette

LABELS = (np.arange(3000) % 10 == 0).astype(int)
LLRS = np.random.default_rng(0).normal(5 * LABELS - 2, 2.5)  # natural, and badly calibrated
CLASSES = LLRS[LABELS == 1], LLRS[LABELS == 0]


def curves(plot):
    subject = Mock(llrs={"none": Roc(*CLASSES)}, palette=Palette([]), best={"none": {}})
    subject.name = lambda row: "Raw scores"
    return [line.get_xydata().T for line in plot(subject)[0].panels[0].lines]


def curves_of_lir(plot, **options):
    plotting = pytest.importorskip("lir.plotting")
    data = plotting.LLRData(features=LLRS / np.log(10), labels=LABELS)
    panel = Figure().subplots()
    getattr(plotting, plot)(data, ax=panel, **options)
    return [line.get_xydata().T for line in panel.lines]


def test_tippett_curves_are_lirs():
    theirs, drawn = curves_of_lir("tippett", plot_type=2), curves(likelihood_ratios.tippett)
    for side in 0, 1:
        ratios, percentages = theirs[side]
        shares = likelihood_ratios.tippett_shares(Roc(*CLASSES), ratios)[side]
        assert 100 * shares == pytest.approx(percentages)
        shown = (ratios >= drawn[side][0][0]) & (ratios <= drawn[side][0][-1])  # all but the tails
        assert shown.sum() > 50
        assert np.interp(ratios[shown], *drawn[side]) == pytest.approx(percentages[shown], abs=0.7)


def test_cross_entropy_curves_are_lirs():
    reference, actual, best = curves_of_lir("ece")[:3]
    ours, neutral, _, calibrated, _ = curves(likelihood_ratios.empirical_cross_entropy)
    for (odds, bits), theirs in (ours, actual), (neutral, reference), (calibrated, best):
        assert bits[:-1] == pytest.approx(np.interp(odds[:-1], *theirs), abs=1e-6)


def test_the_cross_entropy_at_even_odds_is_cllr():
    odds, bits = curves(likelihood_ratios.empirical_cross_entropy)[0]
    assert np.interp(0, odds, bits) == pytest.approx(cllr(*CLASSES), abs=1e-7)
