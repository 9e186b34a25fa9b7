# These rules fill the shared store, and output small pointers to what they put there.


rule build_distances:
    input:
        unpack(matrix_inputs),
    output:
        pointer=RESULTS / "work/distances/{dataset}/{scale}/{matrix}.json",
    log:
        RESULTS / "logs/build_distances/{dataset}/{scale}/{matrix}.log",
    wildcard_constraints:
        matrix="(?!nearest)[^/]+",
    priority: 10
    conda:
        this_environment
    threads: needs.threads
    resources:
        mem_mb=needs.distance_memory,
        runtime=needs.distance_time,
    params:
        matrix=plan.matrix,
        code=code_of("build_distances", *READING, "distances"),
    script:
        "../scripts/build_distances.py"


use rule build_distances as build_nearest_table with:
    wildcard_constraints:
        matrix="nearest[^/]*",


use rule build_distances as build_row_block with:
    input:
        unpack(block_inputs),
    output:
        pointer=RESULTS / "work/distances/{dataset}/{scale}/{matrix}/block{block}.json",
    log:
        RESULTS / "logs/build_row_block/{dataset}/{scale}/{matrix}/{block}.log",
    wildcard_constraints:
        matrix="[^/]+",
    params:
        matrix=plan.matrix,
        n_blocks=plan.n_blocks,
        code=code_of("build_distances", *READING, "distances"),


rule sketch_bags:
    input:
        bags=rules.build_bags.output.bags,
        splits=rules.split_folds.output.splits,
    output:
        pointer=RESULTS / "work/sketches/{dataset}/{sketch}/{repeat}-{fold}.json",
    log:
        RESULTS / "logs/sketch_bags/{dataset}/{sketch}/{repeat}-{fold}.log",
    priority: 10
    conda:
        this_environment
    resources:
        mem_mb=needs.sketch_memory,
        runtime=needs.sketch_time,
    params:
        job=plan.sketch,
        code=code_of("sketch_bags", *READING, "distances"),
    script:
        "../scripts/sketch_bags.py"


rule measure_properties:
    input:
        unpack(property_inputs),
    output:
        properties=RESULTS / "work/properties/{dataset}.json",
    log:
        RESULTS / "logs/measure_properties/{dataset}.log",
    conda:
        this_environment
    resources:
        mem_mb=needs.property_memory,
        runtime=needs.property_time,
    params:
        job=lambda wildcards: plan.properties[wildcards.dataset],
        code=code_of("measure_properties", *READING, "distances"),
    script:
        "../scripts/measure_properties.py"
