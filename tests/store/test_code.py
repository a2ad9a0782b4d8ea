"""Keys cover the third-party packages that a stage imports. These packages are stand-ins."""

import shutil
from importlib.metadata import version

import pytest

from scorenorm.pipeline.workflow.loading import load
from scorenorm.store import code, libraries
from scorenorm.store.code import CodeDigests
from scorenorm.store.libraries import library_versions


@pytest.fixture
def install(tmp_path, monkeypatch):
    site = tmp_path / "site"
    site.mkdir()
    monkeypatch.syspath_prepend(site)

    def install(name, release, module=None, requires=()):
        for old in site.glob(f"{name}-*"):
            shutil.rmtree(old)
        folder = site / f"{name}-{release}.dist-info"
        folder.mkdir()
        lines = [f"Name: {name}", f"Version: {release}", *(f"Requires-Dist: {r}" for r in requires)]
        (folder / "METADATA").write_text("\n".join(lines) + "\n")
        (folder / "RECORD").write_text(f"{module or name}/__init__.py,,\n")
        monkeypatch.syspath_prepend(site)  # drops importlib's cache of the folder

    return install


@pytest.fixture
def key(tmp_path, monkeypatch):
    package = tmp_path / "scorenorm"
    package.mkdir()
    (package / "stage.py").write_text("import json\nfrom scorenorm.helper import fit\n")
    (package / "helper.py").write_text("def fit():\n    from toylearn.linear import Model\n")
    monkeypatch.setattr(code, "PACKAGE", package)

    def key():
        digests = CodeDigests(tmp_path / "code.json")
        found = digests.digest("scorenorm.stage")
        digests.save()
        return found

    return key


def test_an_upgrade_changes_the_key_of_only_the_stages_that_reach_it(install, key):
    requires = ["toy.maths>=1", "requests", 'toy_plots; extra == "plots"']
    keys = [key()]
    for arguments in [
        ("toy_kit", "1", "toylearn", requires),
        ("toy_kit", "2", "toylearn", requires),
        ("toy_maths", "1"),
        ("toy_maths", "2"),
    ]:
        install(*arguments)
        keys.append(key())
    assert len(set(keys)) == 5
    for unrelated in ("toy_plots", "requests", "toy_other"):
        install(unrelated, "9")
    assert key() == keys[-1]


def test_an_unchanged_installation_reads_no_metadata(install, key, monkeypatch):
    install("toy_kit", "1", "toylearn")
    before = key()
    monkeypatch.setattr(libraries, "library_versions", lambda name: pytest.fail(name))
    assert key() == before


@pytest.mark.parametrize(
    ("module", "names"),
    [("sklearn", ["scikit-learn", "scipy"]), ("yaml", ["pyyaml"]), ("librosa", ["numba", "soxr"])],
)
def test_real_libraries_are_found_by_their_import_names(module, names):
    assert library_versions(module).items() >= {name: version(name) for name in names}.items()


def test_provenance_lists_what_the_keys_cover(tmp_path):
    workflow = load({"results": str(tmp_path)}, [])[1]
    (report,) = [job for job in workflow.plan.jobs.values() if job.rule == "report"]
    listed, digests = report.params["provenance"]["versions"], workflow.plan.code
    assert listed["snakemake"] == version("snakemake")
    for job in workflow.plan.jobs.values():
        covered = digests.versions(digests.libraries(job.function.partition(":")[0]))
        assert listed.items() >= covered.items()
    assert listed["pillow"] == version("pillow"), "matplotlib requires it"
