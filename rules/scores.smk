rule scores:
    """Score one shard of the tests."""
    input:
        planned_inputs("scores"),
    output:
        STORE + "/scores/{key}.npz",
    log:
        LOGS + "/scores/{key}.log",
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(60),
    params:
        run=adapter("run_job.py"),
        label=planned_label("scores"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {rule}/{wildcards.key}.npz {log:q}"


rule gather:
    """Put a system's raw scores behind the interface that all methods read."""
    input:
        planned_inputs("gather"),
    output:
        STORE + "/gather/{key}.npz",
    log:
        LOGS + "/gather/{key}.log",
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(20),
    params:
        run=adapter("run_job.py"),
        label=planned_label("gather"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {rule}/{wildcards.key}.npz {log:q}"


rule normalise:
    """Apply one method at all its cohort sizes."""
    input:
        planned_inputs("normalise"),
    output:
        STORE + "/normalise/{key}.npz",
    log:
        LOGS + "/normalise/{key}.log",
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(30),
    params:
        run=adapter("run_job.py"),
        label=planned_label("normalise"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {rule}/{wildcards.key}.npz {log:q}"
