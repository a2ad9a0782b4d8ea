rule protocol:
    """Decide who is used for what. It runs early, to fail before the heavy work."""
    input:
        planned_inputs("protocol"),
    output:
        in_results("store/protocol/{key}.npz"),
    log:
        in_results("logs/protocol/{key}.log"),
    priority: 3
    localrule: True
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(20),
    params:
        run=planned_command("protocol"),
        label=planned_label("protocol"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {log:q}"
