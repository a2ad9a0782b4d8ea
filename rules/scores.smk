rule scores:
    """Score one shard of the tests."""
    input:
        planned_inputs("scores"),
    output:
        in_results("store/scores/{key}.npz"),
    log:
        in_results("logs/scores/{key}.log"),
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(60),
    params:
        run=planned_command("scores"),
        label=planned_label("scores"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {log:q}"


rule gather:
    """Put a system's raw scores behind the interface that all methods read."""
    input:
        planned_inputs("gather"),
    output:
        in_results("store/gather/{key}.npz"),
    log:
        in_results("logs/gather/{key}.log"),
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(20),
    params:
        run=planned_command("gather"),
        label=planned_label("gather"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {log:q}"


rule normalise:
    """Apply one method at all its cohort sizes."""
    input:
        planned_inputs("normalise"),
    output:
        in_results("store/normalise/{key}.npz"),
    log:
        in_results("logs/normalise/{key}.log"),
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(30),
    params:
        run=planned_command("normalise"),
        label=planned_label("normalise"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {log:q}"
