# These rules fill the shared store, and output small pointers to what they put there.


rule build_distances:
    input:
        unpack(study.matrix_inputs),
    output:
        pointer=path("matrix"),
    log:
        log_for("build_distances/{dataset}/{scale}/{matrix}"),
    wildcard_constraints:
        matrix="(?!nearest)[^/]+",
    priority: 10
    conda:
        ENVIRONMENT
    threads: study.threads
    resources:
        mem_mb=needs.distance_memory,
        runtime=needs.distance_time,
    params:
        request=study.matrix,
    script:
        "../scripts/build_distances.py"


use rule build_distances as build_nearest_table with:
    output:
        pointer=path("matrix", matrix="nearest{variant}"),
    log:
        log_for("build_nearest_table/{dataset}/{scale}/nearest{variant}"),
    wildcard_constraints:
        variant="[^/]*",


use rule build_distances as build_row_block with:
    input:
        unpack(study.block_inputs),
    output:
        pointer=path("block"),
    log:
        log_for("build_row_block/{dataset}/{scale}/{matrix}/{block}"),
    wildcard_constraints:
        matrix="[^/]+",
    params:
        request=study.matrix,
        n_blocks=study.n_blocks,


rule measure_properties:
    input:
        unpack(study.property_inputs),
    output:
        properties=path("properties"),
    log:
        log_for("measure_properties/{dataset}"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.property_memory,
        runtime=needs.property_time,
    params:
        matrices=study.property_matrices,
        code=source_hash("bagspace.distances.properties"),
    script:
        "../scripts/measure_properties.py"
