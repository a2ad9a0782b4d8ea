"""A results folder that the release wrote, with its inputs, config and exported scores."""

import shutil
from pathlib import Path

import pytest

from scorenorm.store.artifact import Artifact
from scorenorm.store.published import read_receipts

from launching import scorenorm
from release.tables import differences

METHODS = ["none", "asnorm1", "fused"]


@pytest.fixture
def folder(tmp_path):
    archive = Path(__file__).with_name("format_1.tar.xz")
    shutil.unpack_archive(archive, tmp_path)
    return tmp_path


def exported(folder, method):
    done = scorenorm("export", "results", "pairs", "cosine", method, cwd=folder)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_record_and_intermediate_opens(folder):
    receipts = read_receipts(folder / "results")
    assert receipts.keys() == {"eer.csv", "pairs/trials.csv"}
    paths = list(folder.glob("results/store/*/*.npz"))
    assert len(paths) > 10
    for artifact in map(Artifact, paths):
        assert artifact.json("format_version") == 1
        for member in artifact.members:
            if member.endswith(".npy"):
                assert artifact.array(member.removesuffix(".npy")).dtype != object


@pytest.mark.parametrize("method", METHODS)
def test_it_exports_the_same_scores(folder, method):
    assert exported(folder, method) == (folder / f"{method}.exported").read_text()


def test_it_reruns_to_the_same_results(folder):
    before = shutil.copytree(folder / "results", folder / "before")
    done = scorenorm("run", "--cores", "2", cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    assert not differences(before, folder / "results")
    old, new = (read_receipts(each)["eer.csv"] for each in (before, folder / "results"))
    assert new.key != old.key
    assert new.files.keys() >= old.files.keys()
    old_lines = (folder / "asnorm1.exported").read_text().splitlines()
    for was, now in zip(old_lines, exported(folder, "asnorm1").splitlines(), strict=True):
        assert now.split()[:2] == was.split()[:2]
        assert float(now.split()[2]) == pytest.approx(float(was.split()[2]), abs=1e-4)
