from bagspace.study.distance_steps import measure_properties, open_store
from bagspace.study.job import job

with job(snakemake):
    measure_properties(
        open_store(snakemake.config),
        snakemake.wildcards.dataset,
        snakemake.params.matrices,
        snakemake.output.properties,
    )
