from bagspace.study.run.job import job
from bagspace.study.steps.report import make_report

with job(snakemake) as written:
    params = snakemake.params
    written += make_report(
        params.report,
        snakemake.config["results"],
        params.context,
        snakemake.output.section,
        params.style,
        only=params.only,
        skip=params.skip,
        threads=snakemake.threads,
        **dict(snakemake.input.items()),
    )
