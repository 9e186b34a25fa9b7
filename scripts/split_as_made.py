from bagspace.evaluation.problem import Problem
from bagspace.evaluation.split_files import write_fixed_split
from bagspace.study.job import job

with job(snakemake):
    problem = Problem.load(snakemake.input.bags)
    write_fixed_split(snakemake.output.splits, problem, snakemake.params.n_training_bags)
