import ast
from functools import partial
from importlib.metadata import packages_distributions

import yaml

from scorenorm.pipeline.workflow.loading import load
from scorenorm.store.code import CodeDigests

from launching import ROOT

PINS = yaml.safe_load((ROOT / "envs" / "scorenorm.yaml").read_text())["dependencies"][-1]["pip"]
PINNED = {pin.partition("==")[0] for pin in PINS}
LAUNCHER_ONLY = {"huggingface_hub", "pydantic", "pydantic_core", "rich", "typer"}


def test_the_conda_environment_has_the_versions_that_keys_record():
    assert set(PINS) <= set((ROOT / "envs" / "requirements.txt").read_text().splitlines())


def test_the_conda_environment_has_all_that_jobs_import(tmp_path):
    code, source = CodeDigests(tmp_path / "code.json"), ROOT / "src"
    modules = [
        ".".join(path.relative_to(source).with_suffix("").parts) for path in source.rglob("*.py")
    ]
    modules = [name for name in modules if name.split(".")[1] not in ("cli", "__main__")]
    imported = set().union(*map(code.libraries, modules))
    distributions = packages_distributions()
    needed = {distributions[name][0] for name in imported - LAUNCHER_ONLY if name in distributions}
    assert {name.lower().replace("_", "-") for name in needed} <= PINNED


def test_no_job_of_the_demo_imports_what_only_the_launcher_has(tmp_path):
    plan = load({"results": str(tmp_path)}, [])[1].plan
    entries = [f"scorenorm.pipeline.workflow.{name}" for name in ("runner", "publish")]
    for module in {job.function.partition(":")[0] for job in plan.jobs.values()}.union(entries):
        assert not plan.code.libraries(module) & LAUNCHER_ONLY, module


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
