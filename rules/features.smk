# Turn audio into cepstra or vectors. Each job takes one shard of the files.


rule features:
    """Decode one shard of a corpus, and store its cepstra."""
    input:
        manifest=outputs_of("manifest"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/features/{key}.npz"),
    log:
        in_results("logs/features/{key}.log"),
    priority: 2
    conda:
        "../envs/scorenorm.yaml"
    resources:
        mem_mb=doubling(1000),
        runtime=doubling(30),
    params:
        run_job=command_of("run_job.py"),
        label=job_label,
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run_job} {output:q} {log:q}"


rule extractor:
    """Copy a neural extractor into the store."""
    input:
        other=outputs_of_other_rules(),
    output:
        in_results("store/extractor/{key}.npz"),
    log:
        in_results("logs/extractor/{key}.log"),
    priority: 3
    localrule: True
    conda:
        "../envs/scorenorm.yaml"
    resources:
        mem_mb=doubling(1000),
        runtime=doubling(20),
    params:
        run_job=command_of("run_job.py"),
        label=job_label,
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run_job} {output:q} {log:q}"


rule embed:
    """Decode one shard of the speech, and store its vectors."""
    input:
        protocol=outputs_of("protocol"),
        extractor=outputs_of("extractor"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/embed/{key}.npz"),
    log:
        in_results("logs/embed/{key}.log"),
    priority: 2
    conda:
        "../envs/scorenorm.yaml"
    resources:
        mem_mb=doubling(2000),
        runtime=doubling(240),
        gpu=gpus_needed,
    params:
        run_job=command_of("run_job.py"),
        label=job_label,
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run_job} {output:q} {log:q}"
