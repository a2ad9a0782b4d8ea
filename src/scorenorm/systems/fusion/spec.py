"""Several systems' scores, combined under each method with weights from held-out speakers."""

from typing import ClassVar, Literal

from pydantic import field_validator

from scorenorm.norms.needs import Need
from scorenorm.settings import Words
from scorenorm.store.jobs import Inputs, Job
from scorenorm.systems.spec import Context, RunPlanner, System
from scorenorm.tasks.registry import TASKS


class FusionSystem(System):
    type: Literal["fusion"]
    of: Words

    unswept: ClassVar[tuple[str, ...]] = ("of",)
    hears_audio: ClassVar[bool] = True  # each member answers for itself

    @field_validator("of")
    @classmethod
    def _several(cls, names: list[str]) -> list[str]:
        if len(set(names)) < 2:
            raise ValueError("a fusion combines two systems or more. List their names.")
        return sorted(set(names))

    @property
    def members(self) -> list[str]:
        return self.of

    def check(self, context: Context) -> None:
        """Each member answers for itself."""

    def lacks(self, need: Need, context: Context) -> str | None:
        """Each member answers for itself."""
        return None

    def can_augment(self, context: Context) -> bool:
        return False

    def plan(self, run: RunPlanner) -> Job:
        """All its rows are fitted, `none` too, so of the raw scores it needs only the decisions."""
        if not TASKS[run.task].has_watchlist:
            return run.members[self.of[0]]
        scores, clean = (list(each.members.values()) for each in (run, run.clean or run))
        inputs: Inputs = {"protocol": run.protocol, "scores": scores, "clean": clean}
        return run.add("gather", "fusion.winners:choose_winners", inputs)

    def plan_members(self, run: RunPlanner) -> dict[str, Job]:
        if not TASKS[run.task].has_watchlist:
            return run.members
        function, winners = "fusion.winners:adopt_winners", self.plan(run)
        return {
            name: run.add("gather", function, {"protocol": run.protocol, "scores": [raw, winners]})
            for name, raw in run.members.items()
        }
