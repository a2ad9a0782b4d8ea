# Fan out over the methods. Each job loops over the cohort sizes.


rule normalise:
    """Apply a method, or several that share their work, at all cohort sizes."""
    input:
        protocol=outputs_of("protocol"),
        gather=outputs_of("gather"),
        normalise=outputs_of("normalise"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/normalise/{key}.npz"),
    log:
        in_results("logs/normalise/{key}.log"),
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


rule fuse:
    """Combine methods or systems, with weights from held-out speakers."""
    input:
        protocol=outputs_of("protocol"),
        gather=outputs_of("gather"),
        normalise=outputs_of("normalise"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/fuse/{key}.npz"),
    log:
        in_results("logs/fuse/{key}.log"),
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


rule submit:
    """Score a list without labels, with what its development set chose and fitted."""
    input:
        protocol=outputs_of("protocol"),
        gather=outputs_of("gather"),
        normalise=outputs_of("normalise"),
        fuse=outputs_of("fuse"),
        conclude=outputs_of("conclude"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/submit/{key}.npz"),
    log:
        in_results("logs/submit/{key}.log"),
    conda:
        "../envs/scorenorm.yaml"
    resources:
        mem_mb=doubling(2000),
        runtime=doubling(30),
    params:
        run_job=command_of("run_job.py"),
        label=job_label,
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run_job} {output:q} {log:q}"


rule export:
    """On request, write one row's scores as text, as `scorenorm export` prints them."""
    input:
        protocol=outputs_of("protocol"),
        gather=outputs_of("gather"),
        normalise=outputs_of("normalise"),
        fuse=outputs_of("fuse"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/export/{key}.npz"),
    log:
        in_results("logs/export/{key}.log"),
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
