# What the report of one dataset needs beside the folds of its comparison.


rule examine_best:
    input:
        unpack(examination_inputs),
    output:
        outcomes=RESULTS / "work/examined/{dataset}/{batch}.json",
    log:
        RESULTS / "logs/examine_best/{dataset}/{batch}.log",
    conda:
        this_environment
    resources:
        mem_mb=needs.examination_memory,
        runtime=needs.examination_time,
        gpu=needs.examination_gpus,
    params:
        jobs=lambda wildcards: examinations(plan)[int(wildcards.batch)],
        metric=config["metric"],
        retries=lambda _, output: retries_of(str(output.outcomes)),
        code=code_of("examine_best", *FITTING),
    script:
        "../scripts/examine_best.py"


rule map_bags:
    input:
        unpack(map_inputs),
    output:
        map=RESULTS / "work/maps/{dataset}.json",
    log:
        RESULTS / "logs/map_bags/{dataset}.log",
    conda:
        this_environment
    resources:
        mem_mb=needs.map_memory,
        runtime=needs.data_time,
    params:
        sketches=lambda wildcards: plan.mapped_pass(wildcards.dataset),
        code=code_of("map_bags", *DRAWING),
    script:
        "../scripts/map_bags.py"
