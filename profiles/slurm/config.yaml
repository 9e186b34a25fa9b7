# snakemake --profile profiles/slurm      (needs the extra `slurm`; see docs/how-to/run-on-a-cluster.md)
executor: slurm
jobs: 100
local-cores: 2
# Lower it if the nodes have fewer cores.
max-threads: 8
max-jobs-per-timespan: 50/5s
latency-wait: 60
# Each attempt asks for twice the memory and time of the one before.
retries: 2
default-resources:
  mem_mb: 2000 * attempt
  runtime: 20 * attempt
  # slurm_account: my_account
  # slurm_partition: my_partition
# With `device: cuda`, only the jobs that use a GPU ask for one. Name any partition that they need:
# set-resources:
#   sketch_bags: {slurm_partition: my_gpu_partition}
