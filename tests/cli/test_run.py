import os
import shutil
import subprocess
import sys

import pytest
import yaml

from scorenorm.cli.run import snakemake_arguments
from scorenorm.cli.terminal import _a_few_warnings
from scorenorm.pipeline.workflow.bundled import PACKAGE, ROOT
from scorenorm.user_cache import ensure_writable_cache


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SNAKEMAKE_PROFILE", raising=False)


@pytest.mark.parametrize("name", ["profiles/slurm", "./profiles/slurm/"])
def test_both_spellings_find_the_bundled_profile(name):
    bundled = str(ROOT / "profiles" / "slurm")
    assert snakemake_arguments(["--profile", name])[-1] == bundled
    assert snakemake_arguments([f"--profile={name}"])[-1] == f"--profile={bundled}"
    os.makedirs(name)
    assert snakemake_arguments([f"--profile={name}"])[-1] == f"--profile={name}"


@pytest.mark.parametrize("given", ["-c2", "-c 2", "--cores=2", "-j", "--profile=x", "-e slurm"])
def test_cores_are_left_to_whatever_sets_them(given):
    assert "all" not in snakemake_arguments(given.split())


@pytest.mark.parametrize("given", ["", "-n", "-Rfeatures", "--config seed=1"])
def test_otherwise_all_cores_are_used(given):
    assert snakemake_arguments(given.split())[:2] == ["--cores", "all"]


def test_a_slurm_group_is_limited_to_one_core():
    """tests/workflow/test_slurm.py checks what a real Slurm is then asked for."""
    assert yaml.safe_load((ROOT / "profiles/slurm/config.yaml").read_text())["cores"] == 1


def test_kernels_load_where_neither_the_installation_nor_home_can_be_written(tmp_path):
    site = tmp_path / "site"
    shutil.copytree(PACKAGE, site / "scorenorm", ignore=shutil.ignore_patterns("__pycache__"))
    # Files in place of the folders stop root too, as permissions would not.
    for path in list(site.rglob("__init__.py")):
        path.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "NUMBA_"))}
    environment |= {
        "PYTHONPATH": str(site),
        "HOME": str(tmp_path / "home"),
        "TMPDIR": str(tmp_path),
    }
    program = "import numba; from scorenorm import lpcc; print(lpcc.__code__.co_filename)"
    done = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True
    )
    assert done.stdout.startswith(str(site)), done.stderr


def test_a_cache_that_others_can_write_is_not_used(tmp_path, monkeypatch):
    shared = tmp_path / f"scorenorm-cache-{os.getuid()}"
    shared.mkdir()
    shared.chmod(0o777)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(shared))
    ensure_writable_cache()
    assert os.environ["XDG_CACHE_HOME"] != str(shared)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "usable" / "cache"))
    ensure_writable_cache()
    assert os.environ["XDG_CACHE_HOME"] == str(tmp_path / "usable" / "cache")


def test_a_jobs_warning_is_not_repeated_with_its_systems_name():
    first, other = "systems.hmm: warning: It lacks phones.", "e: warning: System hmm: It is slow."
    again = "e: warning: System hmm: It lacks phones."
    assert _a_few_warnings([first, again, other], failed=False) == [first, other]
