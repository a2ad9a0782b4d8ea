import ast
import sys
from functools import partial
from importlib.metadata import packages_distributions

import yaml

from scorenorm.store.code import LIBRARIES, CodeDigests

from launching import ROOT

PINS = yaml.safe_load((ROOT / "envs" / "scorenorm.yaml").read_text())["dependencies"][-1]["pip"]
PINNED = {pin.partition("==")[0] for pin in PINS}


def test_the_conda_environment_has_the_versions_that_keys_record():
    assert set(PINS) <= set((ROOT / "envs" / "requirements.txt").read_text().splitlines())
    assert PINNED >= LIBRARIES


def test_the_conda_environment_has_all_that_jobs_import():
    imported = set()
    for path in (ROOT / "src" / "scorenorm").rglob("*.py"):
        if path.parent.name not in ("config", "cli"):  # only the launcher runs these
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    imported |= {alias.name for alias in node.names}
                elif isinstance(node, ast.ImportFrom):
                    imported.add(node.module)
    libraries = {name.partition(".")[0] for name in imported}
    libraries -= {"scorenorm", *sys.stdlib_module_names}
    distributions = packages_distributions()
    assert {distributions[name][0].lower() for name in libraries} == PINNED


def test_a_python_with_other_syntax_trees_sees_the_same_source(tmp_path, monkeypatch):
    """Or under conda, every job would fail with "the code changed during the run"."""

    def digests():
        code, stage = CodeDigests(tmp_path / "code.json"), "scorenorm.pipeline.stages.normalise"
        return code.digest(stage), code.source_digest(stage)

    key, source = digests()
    monkeypatch.setattr(ast, "dump", partial(ast.dump, indent=1))
    other_key, other_source = digests()
    assert other_key != key
    assert other_source == source
