# Compare score normalisations. docs/architecture.md explains how the jobs are planned.

from snakemake.utils import min_version

from scorenorm.pipeline.workflow.session import Session

min_version("9.27")

# There is no `configfile:` line, since Snakemake would merge a user's config into the demo.
session = Session(config, workflow.configfiles, main=workflow.is_main_process)


include: "rules/common.smk"
include: "rules/corpus.smk"
include: "rules/features.smk"
include: "rules/models.smk"
include: "rules/scores.smk"
include: "rules/normalise.smk"
include: "rules/report.smk"


rule all:
    """The tables, the report and each experiment's listings."""
    default_target: True
    input:
        session.targets(),
        reported_files(),


onstart:
    session.start()


onsuccess:
    session.finish(failed=False)


onerror:
    session.finish(failed=True)
