from bagspace.study.run.job import job
from bagspace.study.steps.collect import merge_scores

with job(snakemake):
    merge_scores(snakemake.input.scores, snakemake.output.scores)
