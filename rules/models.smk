# Train what each system scores with.


rule world:
    """Train a world model, the condition detectors or the phone models."""
    input:
        protocol=outputs_of("protocol"),
        features=outputs_of("features"),
        world=outputs_of("world"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/world/{key}.npz"),
    log:
        in_results("logs/world/{key}.log"),
    priority: 1
    conda:
        "../envs/scorenorm.yaml"
    threads: planned_threads
    resources:
        mem_mb=doubling(1500),
        runtime=doubling(60),
    params:
        run_job=command_of("run_job.py"),
        label=job_label,
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run_job} {output:q} {log:q}"


rule models:
    """Train or adapt one shard of the speaker or cohort models."""
    input:
        protocol=outputs_of("protocol"),
        features=outputs_of("features"),
        world=outputs_of("world"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/models/{key}.npz"),
    log:
        in_results("logs/models/{key}.log"),
    conda:
        "../envs/scorenorm.yaml"
    resources:
        mem_mb=doubling(1500),
        runtime=doubling(30),
    params:
        run_job=command_of("run_job.py"),
        label=job_label,
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run_job} {output:q} {log:q}"


rule backend:
    """Train a back end on labelled vectors, or read Kaldi's."""
    input:
        protocol=outputs_of("protocol"),
        embed=outputs_of("embed"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/backend/{key}.npz"),
    log:
        in_results("logs/backend/{key}.log"),
    conda:
        "../envs/scorenorm.yaml"
    resources:
        mem_mb=doubling(3000),
        runtime=doubling(20),
    params:
        run_job=command_of("run_job.py"),
        label=job_label,
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run_job} {output:q} {log:q}"
