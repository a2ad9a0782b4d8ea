"""Every task by name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scorenorm.tasks.open_set import OpenSet
from scorenorm.tasks.search import Search
from scorenorm.tasks.task import Task
from scorenorm.tasks.verification import Prompted, Verification

if TYPE_CHECKING:
    from scorenorm.protocols.trials import Trials

OPEN_SET, VERIFICATION, PROMPTED, SEARCH = OpenSet(), Verification(), Prompted(), Search()
TASKS: dict[str, Task] = {task.name: task for task in (OPEN_SET, VERIFICATION, PROMPTED, SEARCH)}


def task_of(trials: Trials) -> Task:
    """The task that decides these trials. Prompted ones are decided as in verification."""
    return OPEN_SET if trials.open_set else VERIFICATION
