from bagspace.study.run.job import job
from bagspace.study.steps.imports import import_predictions

with job(snakemake):
    inputs = snakemake.input
    import_predictions(snakemake.params.job, inputs.bags, inputs.splits, snakemake.output.outcomes)
