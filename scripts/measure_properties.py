from bagspace.study.jobs import Places
from bagspace.study.run.job import job
from bagspace.study.steps.distances import open_store
from bagspace.study.steps.properties import measure_properties

with job(snakemake):
    store, scaled = open_store(Places.of(snakemake.config)), dict(snakemake.input.items())
    measure_properties(store, snakemake.params.job, scaled, snakemake.output.properties)
