from bagspace.study.job import job
from bagspace.study.report_steps import make_report

with job(snakemake):
    params = snakemake.params
    make_report(snakemake.rule, params.folder, params.context, **dict(snakemake.input.items()))
