from bagspace.study.jobs import Places
from bagspace.study.run.job import job
from bagspace.study.steps.bags import build_bags

with job(snakemake):
    source, output = snakemake.params.source, snakemake.output
    files = output.bags, output.summary, output.checks, output.shape
    build_bags(source, Places.of(snakemake.config), *files)
