rule fit_folds:
    input:
        unpack(study.job_inputs),
    output:
        outcomes=path("fitted"),
    log:
        log_for("fit_folds/{experiment}/{dataset}/{unit}/{batch}"),
    conda:
        ENVIRONMENT
    params:
        job=study.job,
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
    conda:
        ENVIRONMENT
    script:
        "../scripts/merge_scores.py"
