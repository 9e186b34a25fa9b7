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
        gpu=needs.distance_gpus,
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


rule draw_landmarks:
    input:
        bags=rules.build_bags.output.bags,
        splits=rules.split_folds.output.splits,
    output:
        pointer=RESULTS / "work/sketches/{dataset}/{sketch}/landmarks.json",
    log:
        RESULTS / "logs/draw_landmarks/{dataset}/{sketch}.log",
    priority: 20
    conda:
        this_environment
    resources:
        mem_mb=needs.landmark_memory,
        runtime=needs.landmark_time,
    params:
        job=plan.sketch,
        code=code_of("draw_landmarks", *READING, "distances"),
    script:
        "../scripts/draw_landmarks.py"


# Each job reads its batch of the bags once, for every fold and every method that takes landmarks.
rule sketch_bags:
    input:
        bags=rules.build_bags.output.bags,
        splits=rules.split_folds.output.splits,
        landmarks=rules.draw_landmarks.output.pointer,
    output:
        pointer=RESULTS / "work/sketches/{dataset}/{sketch}/{batch}-of-{batches}.json",
    log:
        RESULTS / "logs/sketch_bags/{dataset}/{sketch}/{batch}-of-{batches}.log",
    wildcard_constraints:
        batches="[0-9]+",
    priority: 10
    conda:
        this_environment
    threads: lambda wildcards: needs.sketch_threads(wildcards, local_cores())
    resources:
        mem_mb=needs.sketch_memory,
        runtime=needs.sketch_time,
        gpu=needs.sketch_gpus,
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
