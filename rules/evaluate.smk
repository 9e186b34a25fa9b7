rule fit_folds:
    input:
        unpack(fit_inputs),
    output:
        outcomes=RESULTS / "work/folds/{experiment}/{dataset}/{unit}/{batch}.json",
    log:
        RESULTS / "logs/fit_folds/{experiment}/{dataset}/{unit}/{batch}.log",
    priority: needs.fit_priority
    conda:
        this_environment
    resources:
        mem_mb=needs.fit_memory,
        runtime=needs.fit_time,
        gpu=needs.fit_gpus,
    params:
        job=plan.job,
        retries=lambda _, output: retries_of(str(output.outcomes)),
        code=code_of("fit_folds", *FITTING),
    script:
        "../scripts/fit_folds.py"


rule import_predictions:
    input:
        unpack(fit_inputs),
    output:
        outcomes=RESULTS / "work/imported/{experiment}/{dataset}/{unit}/{batch}.json",
    log:
        RESULTS / "logs/import_predictions/{experiment}/{dataset}/{unit}/{batch}.log",
    conda:
        this_environment
    resources:
        mem_mb=needs.data_memory,
        runtime=needs.data_time,
    params:
        job=plan.job,
        code=code_of("import_predictions", *READING),
    script:
        "../scripts/import_predictions.py"


rule collect_scores:
    input:
        outcomes=all_outcomes,
    output:
        scores=RESULTS / "scores/{experiment}.csv",
        predictions=directory(RESULTS / "predictions/{experiment}"),
    log:
        RESULTS / "logs/collect_scores/{experiment}.log",
    localrule: True
    conda:
        this_environment
    params:
        code=code_of("collect_scores", "tasks", "evaluation", "study"),
    script:
        "../scripts/collect_scores.py"


rule merge_scores:
    input:
        scores=scores_of(plan.fitted),
    output:
        scores=RESULTS / "scores.csv",
    log:
        RESULTS / "logs/merge_scores.log",
    localrule: True
    conda:
        this_environment
    params:
        code=code_of("merge_scores", "tasks", "evaluation", "study"),
    script:
        "../scripts/merge_scores.py"


rule write_provenance:
    input:
        scores=rules.merge_scores.output.scores,
        outcomes=fitted_outcomes(),
    output:
        provenance=RESULTS / "provenance.json",
    log:
        RESULTS / "logs/write_provenance.log",
    localrule: True
    conda:
        this_environment
    params:
        config=lambda _: plan.saved_config,
        sources=lambda _: [plan.source(name) for name in plan.datasets],
        code=code_of("write_provenance", *READING),
    script:
        "../scripts/write_provenance.py"
