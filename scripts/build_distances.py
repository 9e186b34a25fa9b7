from bagspace.study.distance_steps import build_distances, open_store
from bagspace.study.job import job

with job(snakemake):
    block = snakemake.wildcards.get("block")
    build_distances(
        open_store(snakemake.config),
        snakemake.params.request,
        snakemake.input.bags,
        snakemake.input.get("splits"),
        snakemake.output.pointer,
        threads=snakemake.threads,
        block=None if block is None else (int(block), snakemake.params.n_blocks),
    )
