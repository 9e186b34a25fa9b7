rule save_config:
    output:
        config=path("config"),
    log:
        log_for("save_config"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        config=lambda _: plan.saved_config,
    script:
        "../scripts/save_config.py"


rule download_dataset:
    output:
        pointer=path("download"),
    log:
        log_for("download_dataset/{dataset}"),
    # First, so that a dataset that cannot be had stops the run before any long work.
    priority: 100
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stamp=lambda wildcards: dataset_info(wildcards.dataset).digest,
    script:
        "../scripts/download_dataset.py"


rule build_bags:
    input:
        download=study.downloads,
    output:
        bags=path("bags", scale="none"),
        summary=path("summary"),
    log:
        log_for("build_bags/{dataset}"),
    priority: 90
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.data_memory,
        runtime=needs.data_time,
    params:
        source=lambda wildcards: plan.source(wildcards.dataset),
        code=lambda wildcards: plan.reader_code(wildcards.dataset),
    script:
        "../scripts/build_bags.py"


rule scale_bags:
    input:
        bags=path("bags", scale="none"),
    output:
        bags=path("bags", scale="standard"),
    log:
        log_for("scale_bags/{dataset}"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.data_memory,
        runtime=needs.data_time,
    params:
        code=step_code("bags.scaling"),
    script:
        "../scripts/scale_bags.py"


rule label_instances:
    input:
        download=study.downloads,
    output:
        labels=path("instance_labels"),
    log:
        log_for("label_instances/{dataset}"),
    priority: 100
    localrule: True
    conda:
        ENVIRONMENT
    params:
        source=lambda wildcards: plan.source(wildcards.dataset),
        code=step_code("datasets.instance_labels"),
    script:
        "../scripts/label_instances.py"


rule split_folds:
    input:
        bags=path("bags", scale="none"),
    output:
        splits=path("splits"),
    log:
        log_for("split_folds/{dataset}"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.data_memory,
        runtime=needs.data_time,
    params:
        seed=config["seed"],
        folds=lambda wildcards: plan.datasets[wildcards.dataset].folds,
        repeats=lambda wildcards: plan.repeats(wildcards.dataset),
        code=step_code("evaluation.split_files"),
    script:
        "../scripts/split_folds.py"


rule split_as_made:
    input:
        bags=path("bags", scale="none"),
    output:
        splits=path("fixed_split"),
    log:
        log_for("split_as_made/{dataset}"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.data_memory,
        runtime=needs.data_time,
    params:
        n_training_bags=lambda wildcards: dataset_info(wildcards.dataset).n_training_bags,
        code=step_code("evaluation.split_files"),
    script:
        "../scripts/split_as_made.py"


rule split_curves:
    input:
        bags=path("bags", scale="none"),
    output:
        splits=path("curve_splits"),
    log:
        log_for("split_curves/{dataset}"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.data_memory,
        runtime=needs.data_time,
    params:
        seed=config["seed"],
        test_fraction=lambda _: plan.sections["curves"]["test_fraction"],
        iterations=lambda _: plan.sections["curves"]["iterations"],
        code=step_code("evaluation.split_files"),
    script:
        "../scripts/split_curves.py"
