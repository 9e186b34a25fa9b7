from bagspace.study.fit_steps import fit_folds
from bagspace.study.job import job

with job(snakemake):
    fit_folds(
        snakemake.params.job,
        snakemake.config,
        snakemake.input.bags,
        snakemake.input.splits,
        snakemake.output.outcomes,
        instance_labels=snakemake.input.get("instance_labels"),
        log=snakemake.log[0],
        retries=snakemake.params.retries,
    )
