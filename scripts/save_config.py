from bagspace.study.config import save_config
from bagspace.study.run.job import job

with job(snakemake):
    save_config(snakemake.params.config, snakemake.output.config)
