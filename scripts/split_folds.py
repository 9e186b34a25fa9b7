from bagspace.evaluation.problem import Problem
from bagspace.evaluation.split_files import write_folds
from bagspace.study.job import job

with job(snakemake):
    params, problem = snakemake.params, Problem.load(snakemake.input.bags)
    key = (params.seed, snakemake.wildcards.dataset)
    write_folds(snakemake.output.splits, problem, key, params.folds, params.repeats)
