# Get each corpus, list it, and split it into world, cohort, enrolment and test speech.


rule synthesise:
    """Generate one shard of a synthetic corpus."""
    input:
        other=outputs_of_other_rules(),
    output:
        in_results("store/synthesise/{key}.npz"),
    log:
        in_results("logs/synthesise/{key}.log"),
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


rule download:
    """Fetch one archive of a free corpus. It runs locally, as nodes often lack a network."""
    input:
        other=outputs_of_other_rules(),
    output:
        in_results("store/download/{key}.npz"),
    log:
        in_results("logs/download/{key}.log"),
    localrule: True
    conda:
        "../envs/scorenorm.yaml"
    resources:
        mem_mb=doubling(500),
        runtime=doubling(240),
    params:
        run_job=command_of("run_job.py"),
        label=job_label,
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run_job} {output:q} {log:q}"


rule manifest:
    """List a corpus's utterances."""
    input:
        synthesise=outputs_of("synthesise"),
        download=outputs_of("download"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/manifest/{key}.npz"),
    log:
        in_results("logs/manifest/{key}.log"),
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


rule protocol:
    """Decide which speech is used for what. It runs early, so that a faulty one fails early."""
    input:
        manifest=outputs_of("manifest"),
        protocol=outputs_of("protocol"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/protocol/{key}.npz"),
    log:
        in_results("logs/protocol/{key}.log"),
    priority: 3
    localrule: True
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
