"""The jobs that normalise a run's scores. Each loops over the cohort sizes."""

from typing import Any

from scorenorm.norms.catalogue import METHODS
from scorenorm.norms.plugin import check_plugin, is_plugin
from scorenorm.store.jobs import Job
from scorenorm.store.user_code import plugin_files
from scorenorm.systems.spec import RunPlanner

STAGE = "pipeline.stages.normalise"


def plan_normalise(
    run: RunPlanner, methods: list[str], *, raw: Job, sizes: list[int] | str, share: bool
) -> dict[str, Job]:
    """One job per method; with `share`, one for all those that rank the same cohort scores.

    `sizes` is a list, "log" or "all". The job resolves them, as it knows the cohort's size.
    """
    catalogue, wanted = METHODS[run.task], sizes if isinstance(sizes, str) else sorted(set(sizes))
    together = [name for name in methods if share and name in catalogue and catalogue[name].shares]

    def add(function: str, params: dict[str, Any], **options: Any) -> Job:
        options = {"inputs": {"raw": raw}, "params": {"task": run.task, **params}} | options
        return run.plan.add("normalise", f"{STAGE}:{function}", label=run.label, **options)

    def job(method: str) -> Job:
        if method in together and len(together) > 1:
            return add("normalise_together", {"methods": together, "sizes": wanted})
        sized = (check_plugin(method) if is_plugin(method) else catalogue[method]).sized
        params = {"method": method, "sizes": wanted if sized else None}
        if not is_plugin(method):
            return add("normalise", params)
        return add(
            "run_plugin",
            params,
            inputs={"raw": raw, "protocol": run.protocol},
            # A plug-in may call any public function, and the package's __init__ imports them all.
            views={"library": run.plan.code.digest("scorenorm.__init__")},
            files=plugin_files(method),
        )

    return {method: job(method) for method in methods}
