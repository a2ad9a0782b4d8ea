rule fuse:
    """Combine a system's methods, fitted on other speakers."""
    input:
        planned_inputs("fuse"),
    output:
        STORE + "/fuse/{key}.npz",
    log:
        LOGS + "/fuse/{key}.log",
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(20),
    params:
        run=adapter("run_job.py"),
        label=planned_label("fuse"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {rule}/{wildcards.key}.npz {log:q}"


rule evaluate:
    """Measure every method and cohort size of one system, with intervals."""
    input:
        planned_inputs("evaluate"),
    output:
        STORE + "/evaluate/{key}.npz",
    log:
        LOGS + "/evaluate/{key}.log",
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(30),
    params:
        run=adapter("run_job.py"),
        label=planned_label("evaluate"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {rule}/{wildcards.key}.npz {log:q}"


rule conclude:
    """Compare an experiment's rows, and test the papers' claims."""
    input:
        planned_inputs("conclude"),
    output:
        STORE + "/conclude/{key}.npz",
    log:
        LOGS + "/conclude/{key}.log",
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(20),
    params:
        run=adapter("run_job.py"),
        label=planned_label("conclude"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {rule}/{wildcards.key}.npz {log:q}"
