from bagspace.study.job import job
from bagspace.study.published_steps import import_published

with job(snakemake):
    params, dataset = snakemake.params, snakemake.wildcards.dataset
    splits, output = snakemake.input.splits, snakemake.output.outcomes
    import_published(params.folder, dataset, params.methods, params.repeats, splits, output)
