from bagspace.study.imports import import_predictions
from bagspace.study.job import job

with job(snakemake):
    inputs = snakemake.input
    import_predictions(snakemake.params.job, inputs.bags, inputs.splits, snakemake.output.outcomes)
