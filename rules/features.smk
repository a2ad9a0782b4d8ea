rule features:
    """Decode one shard of a corpus, and store its cepstra."""
    input:
        planned_inputs("features"),
    output:
        in_results("store/features/{key}.npz"),
    log:
        in_results("logs/features/{key}.log"),
    priority: 2
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        run=planned_command("features"),
        label=planned_label("features"),
    message:
        "{rule}: {params.label}"
    shell:
        "{params.run} {log:q}"
