rule plots:
    """Draw a share of an experiment's figures."""
    input:
        planned_inputs("plots"),
    output:
        in_results("store/plots/{key}.npz"),
    log:
        in_results("logs/plots/{key}.log"),
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(20),
    params:
        run=planned_command("plots"),
        label=planned_label("plots"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {log:q}"


rule report:
    """Write the tables and the page."""
    input:
        planned_inputs("report"),
    output:
        in_results("store/report/{key}.npz"),
    log:
        in_results("logs/report/{key}.log"),
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(20),
    params:
        run=planned_command("report"),
        label=planned_label("report"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {log:q}"
