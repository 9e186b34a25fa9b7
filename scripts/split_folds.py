from bagspace.study.run.job import job
from bagspace.study.steps.prepare import split_bags

with job(snakemake):
    split_bags(snakemake.params.job, snakemake.input.bags, snakemake.output.splits)
