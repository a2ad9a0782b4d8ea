rule synthesise:
    """Generate one shard of a synthetic corpus."""
    input:
        planned_inputs("synthesise"),
    output:
        in_results("store/synthesise/{key}.npz"),
    log:
        in_results("logs/synthesise/{key}.log"),
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(20),
    params:
        run=planned_command("synthesise"),
        label=planned_label("synthesise"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {log:q}"


rule download:
    """Fetch one archive of a free corpus. Local, since compute nodes often lack a network."""
    input:
        planned_inputs("download"),
    output:
        in_results("store/download/{key}.npz"),
    log:
        in_results("logs/download/{key}.log"),
    localrule: True
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(500),
        runtime=growing(240),
    params:
        run=planned_command("download"),
        label=planned_label("download"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {log:q}"


rule manifest:
    """List a corpus's utterances."""
    input:
        planned_inputs("manifest"),
    output:
        in_results("store/manifest/{key}.npz"),
    log:
        in_results("logs/manifest/{key}.log"),
    priority: 3
    localrule: True
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(20),
    params:
        run=planned_command("manifest"),
        label=planned_label("manifest"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {log:q}"
