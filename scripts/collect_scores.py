from bagspace.study.collect_steps import collect_scores
from bagspace.study.job import job

with job(snakemake):
    collect_scores(snakemake.input.outcomes, snakemake.output.scores, snakemake.output.predictions)
