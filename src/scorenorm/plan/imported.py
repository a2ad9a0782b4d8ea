"""The one job of a `scores` system."""

from scorenorm.config.imported import ImportedSystem
from scorenorm.plan.jobs import Job
from scorenorm.plan.setting import Setting


def plan_imported(system: ImportedSystem, setting: Setting) -> Job:
    params = system.model_dump(exclude={"type"})
    return setting.plan.add(
        "gather",
        "imported:import_scores",
        label=setting.label,
        inputs={"protocol": setting.protocol},
        params=params,
        files=[path for key, path in params.items() if path and not key.endswith("columns")],
    )
