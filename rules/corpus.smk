rule synthesise:
    """Generate one shard of a synthetic corpus."""
    input:
        planned_inputs("synthesise"),
    output:
        STORE + "/synthesise/{key}.npz",
    log:
        LOGS + "/synthesise/{key}.log",
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(20),
    params:
        run=adapter("run_job.py"),
        label=planned_label("synthesise"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {rule}/{wildcards.key}.npz {log:q}"


rule download:
    """Fetch one archive of a free corpus. Local, since compute nodes often lack a network."""
    input:
        planned_inputs("download"),
    output:
        STORE + "/download/{key}.npz",
    log:
        LOGS + "/download/{key}.log",
    localrule: True
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(500),
        runtime=growing(240),
    params:
        run=adapter("run_job.py"),
        label=planned_label("download"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {rule}/{wildcards.key}.npz {log:q}"


rule manifest:
    """List a corpus's utterances."""
    input:
        planned_inputs("manifest"),
    output:
        STORE + "/manifest/{key}.npz",
    log:
        LOGS + "/manifest/{key}.log",
    priority: 3
    localrule: True
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(20),
    params:
        run=adapter("run_job.py"),
        label=planned_label("manifest"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {rule}/{wildcards.key}.npz {log:q}"
