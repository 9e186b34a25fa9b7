rule save_config:
    output:
        config=RESULTS / "config.yaml",
    log:
        RESULTS / "logs/save_config.log",
    localrule: True
    conda:
        this_environment
    params:
        config=lambda _: plan.saved_config,
        code=code_of("save_config", *READING, "distances", "experiments"),
    script:
        "../scripts/save_config.py"


rule download_dataset:
    output:
        pointer=RESULTS / "work/downloads/{dataset}.json",
    log:
        RESULTS / "logs/download_dataset/{dataset}.log",
    # First, so that a dataset that cannot be had stops the run before any long work.
    priority: 100
    localrule: True
    conda:
        this_environment
    params:
        source=lambda wildcards: plan.source(wildcards.dataset),
        code=code_of("download_dataset", *READING),
    script:
        "../scripts/download_dataset.py"


rule build_bags:
    input:
        download=downloads,
        data=data_files,
    output:
        bags=RESULTS / "work/bags/{dataset}/none.npz",
        summary=RESULTS / "work/bags/{dataset}/summary.json",
        checks=RESULTS / "work/bags/{dataset}/checks.json",
        shape=RESULTS / "work/bags/{dataset}/shape.json",
    log:
        RESULTS / "logs/build_bags/{dataset}.log",
    priority: 90
    conda:
        this_environment
    resources:
        mem_mb=needs.reading_memory,
        runtime=needs.data_time,
    params:
        source=lambda wildcards: plan.source(wildcards.dataset),
        code=code_of("build_bags", *READING),
    script:
        "../scripts/build_bags.py"


rule scale_bags:
    input:
        bags=rules.build_bags.output.bags,
    output:
        bags=RESULTS / "work/bags/{dataset}/standard.npz",
    log:
        RESULTS / "logs/scale_bags/{dataset}.log",
    conda:
        this_environment
    resources:
        mem_mb=needs.data_memory,
        runtime=needs.data_time,
    params:
        code=code_of("scale_bags", *READING),
    script:
        "../scripts/scale_bags.py"


rule label_instances:
    input:
        download=downloads,
    output:
        labels=RESULTS / "work/bags/{dataset}/instance_labels.npy",
    log:
        RESULTS / "logs/label_instances/{dataset}.log",
    priority: 100
    localrule: True
    conda:
        this_environment
    params:
        source=lambda wildcards: plan.source(wildcards.dataset),
        code=code_of("label_instances", *READING),
    script:
        "../scripts/label_instances.py"


rule split_folds:
    input:
        bags=rules.build_bags.output.bags,
    output:
        splits=RESULTS / "splits/{dataset}.csv",
    log:
        RESULTS / "logs/split_folds/{dataset}.log",
    conda:
        this_environment
    resources:
        mem_mb=needs.data_memory,
        runtime=needs.data_time,
    params:
        job=lambda wildcards: plan.split_job(wildcards.dataset, wildcards.get("experiment")),
        code=code_of("split_folds", *READING),
    script:
        "../scripts/split_folds.py"


use rule split_folds as split_for_experiment with:
    output:
        splits=RESULTS / "splits/{experiment}/{dataset}.csv",
    log:
        RESULTS / "logs/split_for_experiment/{experiment}/{dataset}.log",
