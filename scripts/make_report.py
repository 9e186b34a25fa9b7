from bagspace.study.run.job import job
from bagspace.study.steps.report import make_report

with job(snakemake):
    folder, context = snakemake.config["results"], snakemake.params.context
    inputs = dict(snakemake.input.items())
    make_report(snakemake.rule, folder, context, snakemake.output.section, **inputs)
