rule plots:
    """Draw a share of an experiment's figures."""
    input:
        planned_inputs("plots"),
    output:
        STORE + "/plots/{key}.npz",
    log:
        LOGS + "/plots/{key}.log",
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(20),
    params:
        run=adapter("run_job.py"),
        label=planned_label("plots"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {rule}/{wildcards.key}.npz {log:q}"


rule report:
    """Write the tables and the page."""
    input:
        planned_inputs("report"),
    output:
        STORE + "/report/{key}.npz",
    log:
        LOGS + "/report/{key}.log",
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(20),
    params:
        run=adapter("run_job.py"),
        label=planned_label("report"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {rule}/{wildcards.key}.npz {log:q}"
