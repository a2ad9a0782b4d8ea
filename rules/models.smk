rule world:
    """Train a world model, or the speaker-independent phone models."""
    input:
        planned_inputs("world"),
    output:
        STORE + "/world/{key}.npz",
    log:
        LOGS + "/world/{key}.log",
    priority: 1
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(60),
    params:
        run=adapter("run_job.py"),
        label=planned_label("world"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {rule}/{wildcards.key}.npz {log:q}"


rule models:
    """Train or adapt one shard of the speaker or cohort models."""
    input:
        planned_inputs("models"),
    output:
        STORE + "/models/{key}.npz",
    log:
        LOGS + "/models/{key}.log",
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(30),
    params:
        run=adapter("run_job.py"),
        label=planned_label("models"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {rule}/{wildcards.key}.npz {log:q}"
