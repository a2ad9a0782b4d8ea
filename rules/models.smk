rule world:
    """Train a world model, or the speaker-independent phone models."""
    input:
        planned_inputs("world"),
    output:
        in_results("store/world/{key}.npz"),
    log:
        in_results("logs/world/{key}.log"),
    priority: 1
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(60),
    params:
        run=planned_command("world"),
        label=planned_label("world"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {log:q}"


rule models:
    """Train or adapt one shard of the speaker or cohort models."""
    input:
        planned_inputs("models"),
    output:
        in_results("store/models/{key}.npz"),
    log:
        in_results("logs/models/{key}.log"),
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(30),
    params:
        run=planned_command("models"),
        label=planned_label("models"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {log:q}"
