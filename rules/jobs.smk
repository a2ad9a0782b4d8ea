# One rule per kind of job. They differ only in what `pipeline/workflow/rules.py` lists.

from scorenorm.pipeline.workflow.rules import RULES

for kind in RULES:

    rule:
        name:
            kind.name
        input:
            planned_inputs(kind.name),
        output:
            in_results(f"store/{kind.name}/{{key}}.npz"),
        log:
            in_results(f"logs/{kind.name}/{{key}}.log"),
        priority: kind.priority
        localrule: kind.local
        conda:
            "../envs/scorenorm.yaml"
        threads: 1
        resources:
            mem_mb=growing(kind.megabytes),
            runtime=growing(kind.minutes),
        params:
            run=planned_command(kind.name),
            label=planned_label(kind.name),
        message:
            "{rule}: {params.label}"
        shell:
            "{params.run} {log:q}"

    workflow.get_rule(kind.name).docstring = kind.purpose
