from bagspace.study.collect_steps import merge_scores
from bagspace.study.job import job

with job(snakemake):
    merge_scores(snakemake.input.scores, snakemake.output.scores)
