"""Check the user's config and plan its jobs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from scorenorm.pipeline.config.check import Config, check_config
from scorenorm.pipeline.config.files import pointing_at, read_config_file
from scorenorm.pipeline.plan.workflow import Workflow, plan_workflow
from scorenorm.pipeline.workflow.bundled import DEMO


def load(given: Mapping[str, Any], files: Sequence[Path]) -> tuple[Config, Workflow]:
    """`given` came from `files` and the command line. It replaces the demo, or only adjusts it."""
    if "experiments" not in given and "corpora" not in given:
        given, files = read_config_file(DEMO) | dict(given), [DEMO, *files]
    with pointing_at(files):
        config = check_config(given)
        return config, plan_workflow(config)
