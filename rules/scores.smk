# Score the tests against the speakers and the cohort.


rule scores:
    """Score one shard of the tests."""
    input:
        protocol=outputs_of("protocol"),
        features=outputs_of("features"),
        world=outputs_of("world"),
        models=outputs_of("models"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/scores/{key}.npz"),
    log:
        in_results("logs/scores/{key}.log"),
    conda:
        "../envs/scorenorm.yaml"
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


rule gather:
    """Store a system's raw scores in the form that all methods read."""
    input:
        protocol=outputs_of("protocol"),
        scores=outputs_of("scores"),
        embed=outputs_of("embed"),
        backend=outputs_of("backend"),
        gather=outputs_of("gather"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/gather/{key}.npz"),
    log:
        in_results("logs/gather/{key}.log"),
    conda:
        "../envs/scorenorm.yaml"
    resources:
        mem_mb=doubling(1500),
        runtime=doubling(20),
    params:
        run_job=command_of("run_job.py"),
        label=job_label,
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run_job} {output:q} {log:q}"


rule search:
    """Find the voices in one shard of the recordings, or name them with every row."""
    input:
        manifest=outputs_of("manifest"),
        protocol=outputs_of("protocol"),
        features=outputs_of("features"),
        world=outputs_of("world"),
        models=outputs_of("models"),
        extractor=outputs_of("extractor"),
        gather=outputs_of("gather"),
        normalise=outputs_of("normalise"),
        search=outputs_of("search"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/search/{key}.npz"),
    log:
        in_results("logs/search/{key}.log"),
    conda:
        "../envs/scorenorm.yaml"
    resources:
        mem_mb=doubling(2000),
        runtime=doubling(120),
    params:
        run_job=command_of("run_job.py"),
        label=job_label,
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run_job} {output:q} {log:q}"
