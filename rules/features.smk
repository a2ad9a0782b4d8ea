rule features:
    """Decode one shard of a corpus, and store its cepstra."""
    input:
        planned_inputs("features"),
    output:
        STORE + "/features/{key}.npz",
    log:
        LOGS + "/features/{key}.log",
    priority: 2
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        run=adapter("run_job.py"),
        label=planned_label("features"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {rule}/{wildcards.key}.npz {log:q}"
