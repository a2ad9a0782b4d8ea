"""The job behind a target EXPERIMENT/scores/SYSTEM/METHOD.txt, which is planned on request."""

import re
from collections import Counter
from typing import Any

from scorenorm.errors import ScorenormError, likely_meant
from scorenorm.store.jobs import Job, Plan, map_inputs
from scorenorm.store.names import file_name

_NAME = re.compile(r"(?P<folder>.+)/(?P<method>[^/]+?)(\.k(?P<size>\d+))?\.txt")


def plan_score_file(plan: Plan, runs: list[dict[str, Any]], name: str) -> Job:
    """`runs` are the workflow's `scores`, and `name` is a path under the results folder."""
    if not (parts := _NAME.fullmatch(name)):
        raise ScorenormError(f"this config makes no {name}.")
    folders, folder, method = _folders(runs), parts["folder"], parts["method"]
    if folder not in folders:
        raise ScorenormError(f"{name}: there is no such system. {likely_meant(folder, folders)}")
    run = folders[folder]
    outputs = {key: run[key] for key in ("protocol", "raw")}
    if "submission" in run:  # its job checks the method
        outputs |= {"methods": {}, "submission": run["submission"]}
    elif method in run["methods"]:
        outputs["methods"] = {method: run["methods"][method]}
    else:
        hint = likely_meant(method, run["methods"])
        raise ScorenormError(f"{name}: the experiment has no method `{method}`. {hint}")
    return plan.add(
        "export",
        "pipeline.stages.export:export",
        label=name,
        inputs={"run": map_inputs(plan.jobs.get, outputs)},
        params={"method": method, "size": parts["size"] and int(parts["size"]), "path": name},
    )


def _folders(runs: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """The runs of the first repeat. Each variant of a sweep has a folder within its system's.

    A system such as `CAM++` is found under that name, and under the plain one of its plots.
    """
    first = [run for run in runs if run["repeat"] == 0]
    variants = Counter((run["experiment"], run["system"]) for run in first)
    folders = {}
    for run in first:
        names = [run["experiment"], "scores", run["system"]]
        names += [run["variant"]] * (variants[run["experiment"], run["system"]] > 1)
        folders["/".join(map(file_name, names))] = run
        if not any("/" in name or name.startswith(".") for name in names[2:]):
            folders.setdefault("/".join([file_name(names[0]), *names[1:]]), run)
    return folders
