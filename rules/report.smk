# Measure every row, aggregate the experiments, and publish the results.

from scorenorm.pipeline.workflow.session import MAIN_FILES


rule evaluate:
    """Measure methods and cohort sizes, with intervals."""
    input:
        protocol=outputs_of("protocol"),
        gather=outputs_of("gather"),
        normalise=outputs_of("normalise"),
        fuse=outputs_of("fuse"),
        evaluate=outputs_of("evaluate"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/evaluate/{key}.npz"),
    log:
        in_results("logs/evaluate/{key}.log"),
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


rule conclude:
    """Compare an experiment's rows, and test the papers' claims."""
    input:
        protocol=outputs_of("protocol"),
        gather=outputs_of("gather"),
        normalise=outputs_of("normalise"),
        fuse=outputs_of("fuse"),
        evaluate=outputs_of("evaluate"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/conclude/{key}.npz"),
    log:
        in_results("logs/conclude/{key}.log"),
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


rule plots:
    """Draw a share of an experiment's plots."""
    input:
        protocol=outputs_of("protocol"),
        gather=outputs_of("gather"),
        normalise=outputs_of("normalise"),
        fuse=outputs_of("fuse"),
        evaluate=outputs_of("evaluate"),
        conclude=outputs_of("conclude"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/plots/{key}.npz"),
    log:
        in_results("logs/plots/{key}.log"),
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


rule report:
    """Write the tables and the page."""
    input:
        manifest=outputs_of("manifest"),
        conclude=outputs_of("conclude"),
        plots=outputs_of("plots"),
        search=outputs_of("search"),
        other=outputs_of_other_rules(),
    output:
        in_results("store/report/{key}.npz"),
    log:
        in_results("logs/report/{key}.log"),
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


rule publish:
    """Copy the tables, the page and the plots to their fixed names."""
    input:
        stored=ancient(lambda wildcards: session.published_from("eer.csv")),
        outdated=lambda wildcards: session.republishing_trigger("eer.csv"),
    output:
        touch(in_results("store/published/eer.csv.done")),
    log:
        in_results("logs/publish/results.log"),
    localrule: True
    conda:
        "../envs/scorenorm.yaml"
    params:
        publish=command_of("publish.py"),
        results=lambda wildcards, output: session.results,
        key=lambda wildcards, output: session.publication("eer.csv").key,
    message:
        "{rule}: tables, page and plots"
    shell:
        "{params.publish} {params.results:q} eer.csv {params.key} {log:q}"


rule publish_listing:
    """Copy an experiment's protocol.csv or trials.csv, or a file of scores, to its fixed name."""
    input:
        stored=ancient(lambda wildcards: session.published_from(wildcards.name)),
        outdated=lambda wildcards: session.republishing_trigger(wildcards.name),
    output:
        touch(in_results("store/published/{name,.+/.+}.done")),
    log:
        in_results("logs/publish/{name}.log"),
    localrule: True
    conda:
        "../envs/scorenorm.yaml"
    params:
        publish=command_of("publish.py"),
        results=lambda wildcards, output: session.results,
        key=lambda wildcards, output: session.publication(wildcards.name).key,
    message:
        "{rule}: {wildcards.name}"
    shell:
        "{params.publish} {params.results:q} {wildcards.name:q} {params.key} {log:q}"


# Snakemake deletes a command's outputs before it starts. The fixed names therefore belong to rules
# without a command, and the earlier files stay until the new ones are whole.


rule published:
    """The main tables and the page."""
    input:
        rules.publish.output,
    output:
        [in_results(name) for name in MAIN_FILES],
    message:
        "{rule}: tables, page and plots"


rule published_listing:
    """EXPERIMENT/protocol.csv, EXPERIMENT/trials.csv and EXPERIMENT/scores/SYSTEM/METHOD.txt."""
    input:
        in_results("store/published/{name}.done"),
    output:
        in_results("{name}"),
    wildcard_constraints:
        name=session.listing_pattern(),
    message:
        "{rule}: {wildcards.name}"
