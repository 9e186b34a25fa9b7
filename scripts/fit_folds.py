from bagspace.study.jobs import Places
from bagspace.study.run.job import job
from bagspace.study.steps.fit import fit_folds

with job(snakemake):
    fit_folds(
        snakemake.params.job,
        Places.of(snakemake.config, snakemake.resources),
        snakemake.input.bags,
        snakemake.input.splits,
        snakemake.output.outcomes,
        instance_labels=snakemake.input.get("instance_labels"),
        log=snakemake.log[0],
        code=snakemake.params.code,
        retries=snakemake.params.retries,
    )
