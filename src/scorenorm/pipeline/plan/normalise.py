"""The jobs that normalise a run's scores. Each loops over the cohort sizes."""

from collections.abc import Iterable
from typing import Any

from scorenorm.norms.catalogue import find_method
from scorenorm.norms.families.plugin import is_plugin
from scorenorm.store.jobs import Job, Plan
from scorenorm.store.user_code import plugin_files
from scorenorm.systems.spec import RunPlanner

STAGE = "pipeline.stages.normalise:normalise"


def plugin_key(plan: Plan, names: Iterable[str]) -> dict[str, Any]:
    """The keywords of `Plan.add` that make a job's key cover these plug-ins' code."""
    if not (files := sorted({path for name in names for path in plugin_files(name)})):
        return {}
    # It may call any public function, and the package's __init__ imports them all.
    return {"views": {"library": plan.code.digest("scorenorm.__init__")}, "files": files}


def plan_normalise(
    run: RunPlanner, methods: list[str], *, raw: Job, sizes: list[int] | str, share: bool
) -> dict[str, Job]:
    """One job per method; with `share`, one for all those that have one `shared_pass`.

    Stressed runs are many, so each has a single job for all methods but plug-ins.

    `sizes` is a list, "log" or "all". The job resolves them, as it knows the cohort's size.
    """
    found = {name: find_method(run.task, name) for name in methods}
    wanted = sizes if isinstance(sizes, str) else sorted(set(sizes))

    def job(name: str) -> Job:
        names = [name]
        if run.clean and not is_plugin(name):
            names = [each for each in methods if not is_plugin(each)]
        elif share and (shared := found[name].shared_pass):
            names = [each for each in methods if found[each].shared_pass == shared]
        options: dict[str, Any] = {"inputs": {"raw": raw}}
        if is_plugin(name):
            options = {"inputs": {"raw": raw, "protocol": run.protocol}}
            options |= plugin_key(run.plan, [name])
        params = {
            "task": run.task,
            "methods": names,
            "sizes": wanted if any(found[each].sized for each in names) else None,
        }
        return run.plan.add("normalise", STAGE, label=run.label, params=params, **options)

    return {name: job(name) for name in methods}
