from bagspace.study.data_steps import label_instances
from bagspace.study.job import job

with job(snakemake):
    label_instances(snakemake.params.source, snakemake.config, snakemake.output.labels)
