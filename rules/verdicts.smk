rule fuse:
    """Combine a system's methods, fitted on other speakers."""
    input:
        planned_inputs("fuse"),
    output:
        in_results("store/fuse/{key}.npz"),
    log:
        in_results("logs/fuse/{key}.log"),
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(20),
    params:
        run=planned_command("fuse"),
        label=planned_label("fuse"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {log:q}"


rule evaluate:
    """Measure every method and cohort size of one system, with intervals."""
    input:
        planned_inputs("evaluate"),
    output:
        in_results("store/evaluate/{key}.npz"),
    log:
        in_results("logs/evaluate/{key}.log"),
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(30),
    params:
        run=planned_command("evaluate"),
        label=planned_label("evaluate"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {log:q}"


rule conclude:
    """Compare an experiment's rows, and test the papers' claims."""
    input:
        planned_inputs("conclude"),
    output:
        in_results("store/conclude/{key}.npz"),
    log:
        in_results("logs/conclude/{key}.log"),
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(20),
    params:
        run=planned_command("conclude"),
        label=planned_label("conclude"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {log:q}"
