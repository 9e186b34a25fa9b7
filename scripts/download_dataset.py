from bagspace.study.jobs import Places
from bagspace.study.run.job import job
from bagspace.study.steps.bags import download_dataset

with job(snakemake):
    places = Places.of(snakemake.config)
    download_dataset(snakemake.params.source, places, snakemake.output.pointer)
