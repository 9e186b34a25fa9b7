rule fit_folds:
    input:
        unpack(study.job_inputs),
    output:
        outcomes=path("fitted"),
    log:
        log_for("fit_folds/{experiment}/{dataset}/{unit}/{batch}"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.fit_memory,
        runtime=needs.fit_time,
    params:
        job=study.job,
        retries=study.retries,
    script:
        "../scripts/fit_folds.py"


rule import_predictions:
    input:
        unpack(study.job_inputs),
    output:
        outcomes=path("imported"),
    log:
        log_for("import_predictions/{experiment}/{dataset}/{unit}/{batch}"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.data_memory,
        runtime=needs.data_time,
    params:
        job=study.job,
    script:
        "../scripts/import_predictions.py"


rule collect_scores:
    input:
        outcomes=lambda wildcards: study.outcomes(wildcards.experiment),
    output:
        scores=path("experiment_scores"),
        predictions=directory(path("predictions")),
    log:
        log_for("collect_scores/{experiment}"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        code=step_code("study.collect_steps"),
    script:
        "../scripts/collect_scores.py"


rule merge_scores:
    input:
        scores=expand(path("experiment_scores"), experiment=plan.experiments),
    output:
        scores=path("scores"),
    log:
        log_for("merge_scores"),
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/merge_scores.py"


rule write_provenance:
    input:
        scores=path("scores"),
        outcomes=study.outcomes(),
    output:
        provenance=path("provenance"),
    log:
        log_for("write_provenance"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        config=lambda _: plan.saved_config,
        sources=lambda _: [plan.source(name) for name in plan.datasets],
    script:
        "../scripts/write_provenance.py"
