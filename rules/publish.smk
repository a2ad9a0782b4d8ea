rule publish:
    """Copy the tables, the page and the plots to their fixed names."""
    input:
        ancient(lambda wildcards: session.published_from("eer.csv")),
        lambda wildcards: session.republishing_trigger("eer.csv"),
    output:
        [update(in_results(name)) for name in MAIN_FILES],
    log:
        in_results("logs/publish/results.log"),
    localrule: True
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(500),
        runtime=growing(10),
    params:
        run=lambda wildcards: adapter("publish.py"),
    message:
        "{rule}: tables, page and plots"
    shell:
        "{params.run} eer.csv {log:q}"


rule publish_listing:
    """Copy an experiment's protocol.csv or trials.csv to its fixed name. It needs no training."""
    input:
        ancient(lambda w: session.published_from(f"{w.experiment}/{w.listing}.csv")),
        lambda w: session.republishing_trigger(f"{w.experiment}/{w.listing}.csv"),
    output:
        update(in_results("{experiment}/{listing}.csv")),
    log:
        in_results("logs/publish/{experiment}.{listing}.log"),
    wildcard_constraints:
        experiment="[^/]+",
        listing="protocol|trials",
    localrule: True
    conda:
        "../envs/scorenorm.yaml"
    threads: 1
    resources:
        mem_mb=growing(500),
        runtime=growing(10),
    params:
        run=lambda wildcards: adapter("publish.py"),
    message:
        "{rule}: {output}"
    shell:
        "{params.run} {wildcards.experiment:q}/{wildcards.listing}.csv {log:q}"
