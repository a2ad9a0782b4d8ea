rule protocol:
    """Decide who is used for what. It runs early, to fail before the heavy work."""
    input:
        planned_inputs("protocol"),
    output:
        STORE + "/protocol/{key}.npz",
    log:
        LOGS + "/protocol/{key}.log",
    priority: 3
    localrule: True
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(20),
    params:
        run=adapter("run_job.py"),
        label=planned_label("protocol"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {rule}/{wildcards.key}.npz {log:q}"
