from bagspace.study.run.job import job
from bagspace.study.steps.collect import collect_scores

with job(snakemake):
    collect_scores(snakemake.input.outcomes, snakemake.output.scores, snakemake.output.predictions)
