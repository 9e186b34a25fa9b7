from bagspace.evaluation.problem import Problem
from bagspace.evaluation.split_files import write_curve_splits
from bagspace.study.job import job

with job(snakemake):
    params, problem = snakemake.params, Problem.load(snakemake.input.bags)
    key = (params.seed, snakemake.wildcards.dataset)
    write_curve_splits(
        snakemake.output.splits, problem, key, params.test_fraction, params.iterations
    )
