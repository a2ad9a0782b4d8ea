"""Vectors need no training, so one job gives all their raw scores."""

from pathlib import Path

from scorenorm.config.embeddings import EmbeddingsSystem
from scorenorm.formats.vector_files import vector_files
from scorenorm.plan.jobs import Job
from scorenorm.plan.setting import Setting


def plan_embeddings(system: EmbeddingsSystem, setting: Setting) -> Job:
    files = vector_files(system.vectors, system.vector_ids)
    if system.cohort:
        files += vector_files(system.cohort, system.cohort_ids)
    files += [Path(path) for path in (system.mean, system.cohort_speakers) if path]
    return setting.plan.add(
        "gather",
        "embeddings:score_embeddings",
        label=setting.label,
        inputs={
            "protocol": setting.protocol,
            "set_aside": None if system.cohort else setting.cohort,
        },
        params={
            "settings": system.model_dump(exclude={"type"}),
            "seed": setting.seed if system.cohort_sample else 0,
        },
        files=files,
    )
