from bagspace.study.download_steps import download_dataset
from bagspace.study.job import job

with job(snakemake):
    download_dataset(snakemake.wildcards.dataset, snakemake.config, snakemake.output.pointer)
