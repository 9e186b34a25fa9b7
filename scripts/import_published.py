from bagspace.study.published.export import import_published
from bagspace.study.run.job import job

with job(snakemake):
    params, wildcards = snakemake.params, snakemake.wildcards
    import_published(
        params.folder,
        wildcards.experiment,
        wildcards.dataset,
        params.methods,
        params.repeats,
        snakemake.input.splits,
        snakemake.output.outcomes,
    )
