from bagspace.study.jobs import Places
from bagspace.study.run.job import job
from bagspace.study.steps.distances import build_distances, open_store
from bagspace.utils.loaded import watch_files

with job(snakemake):
    watch_files()
    block = snakemake.wildcards.get("block")
    build_distances(
        open_store(Places.of(snakemake.config, snakemake.resources)),
        snakemake.params.matrix,
        snakemake.input.bags,
        snakemake.input.get("splits"),
        snakemake.output.pointer,
        threads=snakemake.threads,
        block=None if block is None else (int(block), snakemake.params.n_blocks),
    )
