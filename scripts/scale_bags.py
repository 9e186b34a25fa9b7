from bagspace.study.data_steps import scale_bags
from bagspace.study.job import job

with job(snakemake):
    scale_bags(snakemake.input.bags, snakemake.output.bags)
