from bagspace.study.run.job import job
from bagspace.study.steps.prepare import scale_bags

with job(snakemake):
    scale_bags(snakemake.input.bags, snakemake.output.bags)
