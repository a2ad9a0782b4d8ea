# Compare score normalisations. docs/architecture.md explains how the jobs are planned.

from snakemake.utils import min_version

from scorenorm.pipeline.workflow.session import Session

min_version("9.27")

# There is no `configfile:` line, since Snakemake would merge a user's config into the demo.
session = Session(config, workflow.configfiles, main=workflow.is_main_process)


include: "rules/common.smk"
include: "rules/jobs.smk"
include: "rules/publish.smk"


rule all:
    default_target: True
    input:
        session.targets(),
        reported_files(),


onstart:
    session.start()
    disable_backups()


onsuccess:
    session.finish(failed=False)


onerror:
    session.finish(failed=True)
