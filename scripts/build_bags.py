from bagspace.study.data_steps import build_bags
from bagspace.study.job import job

with job(snakemake):
    output = snakemake.output
    build_bags(snakemake.params.source, snakemake.config, output.bags, output.summary)
