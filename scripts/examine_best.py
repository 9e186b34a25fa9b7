from bagspace.study.jobs import Places
from bagspace.study.run.job import job
from bagspace.study.steps.examine import examine_best

with job(snakemake):
    examine_best(
        snakemake.params.jobs,
        snakemake.params.metric,
        Places.of(snakemake.config, snakemake.resources),
        dict(snakemake.input.items()),
        snakemake.output.outcomes,
        log=snakemake.log[0],
        code=snakemake.params.code,
        retries=snakemake.params.retries,
    )
