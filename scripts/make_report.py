from bagspace.study.run.job import job
from bagspace.study.steps.report import make_report

with job(snakemake) as written:
    folder, params, section = (
        snakemake.config["results"],
        snakemake.params,
        snakemake.output.section,
    )
    inputs = dict(snakemake.input.items())
    written += make_report(params.report, folder, params.context, section, params.style, **inputs)
