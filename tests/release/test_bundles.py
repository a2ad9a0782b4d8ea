"""Bundles that the release made, what it scored with them, and the results behind some of them."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from scorenorm.cli.main import app

from release.bundles import OF_VECTORS, ROWS, use
from release.tables import TOLERANCE

pytestmark = pytest.mark.filterwarnings("ignore::scorenorm.ScorenormWarning")


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("bundles.tar.xz"), tmp_path)
    monkeypatch.chdir(tmp_path)


def require_the_releases_figures(name):
    found = use(f"{name}.npz")
    for step, figures in json.loads(Path(f"{name}.json").read_text()).items():
        for field, expected in figures.items():
            if field in ("threshold", "score", "llr"):
                expected = pytest.approx(expected, rel=TOLERANCE, abs=TOLERANCE)
            assert found[step][field] == expected, (step, field)


@pytest.mark.parametrize("name", ROWS)
def test_a_bundle_scores_enrols_and_removes_as_in_the_release(name):
    require_the_releases_figures(name)


@pytest.mark.parametrize("name", OF_VECTORS)
def test_the_releases_results_still_give_the_same_bundle(name):
    experiment, system, method = OF_VECTORS[name]
    Path(f"{name}.npz").unlink()
    row = ["results", experiment, "--system", system, "--method", method]
    CliRunner().invoke(app, ["bundle", *row, "-o", f"{name}.npz"], catch_exceptions=False)
    require_the_releases_figures(name)
