from bagspace.study.jobs import Places
from bagspace.study.run.job import job
from bagspace.study.steps.distances import open_store
from bagspace.study.steps.sketches import sketch_bags

with job(snakemake):
    sketch_bags(
        open_store(Places.of(snakemake.config, snakemake.resources)),
        snakemake.params.job,
        snakemake.input.bags,
        snakemake.input.splits,
        snakemake.output.pointer,
        batch=(int(snakemake.wildcards.batch), int(snakemake.wildcards.batches)),
        threads=snakemake.threads,
    )
