"""One job per method, which loops over the cohort sizes."""

from scorenorm.norms.catalogue import METHODS
from scorenorm.norms.plugin import check_plugin, is_plugin
from scorenorm.store.jobs import Job, Plan
from scorenorm.store.user_code import plugin_files


def plan_normalise(
    plan: Plan, *, label: str, task: str, method: str, raw: Job, sizes: list[int] | str
) -> Job:
    """`sizes` is a list, "log" or "all". The job resolves them, as it knows the cohort's size."""
    plugged = is_plugin(method)
    sized = (check_plugin(method) if plugged else METHODS[task][method]).sized
    wanted = sizes if isinstance(sizes, str) else sorted(set(sizes))
    return plan.add(
        "normalise",
        "pipeline.stages.normalise:normalise",
        label=label,
        inputs={"raw": raw},
        params={"task": task, "method": method, "sizes": wanted if sized else None},
        # A plug-in may call any public function, and the package's __init__ imports them all.
        views={"library": plan.code.digest("scorenorm.__init__")} if plugged else None,
        files=plugin_files(method) if plugged else (),
    )
