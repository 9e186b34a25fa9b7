# snakemake --profile profiles/cluster-generic      (needs the extra `cluster-generic`)
# Keep the pair of commands for your scheduler; see docs/how-to/run-on-a-cluster.md. `runtime` is in minutes.
executor: cluster-generic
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
  # With `device: cuda`, the jobs that use it have 1. PBS Pro takes that as :ngpus={resources.gpu}.
  gpu: 0

# PBS Pro and OpenPBS
cluster-generic-submit-cmd: >-
  qsub -V -N {rule} -l select=1:ncpus={threads}:mem={resources.mem_mb}mb
  -l walltime={resources.runtime}:00
cluster-generic-cancel-cmd: qdel

# Grid Engine (SGE). The parallel environment's name varies, and h_vmem may count per slot.
# Without -S, many sites run a job script in csh.
# cluster-generic-submit-cmd: >-
#   qsub -terse -V -cwd -S /bin/sh -N {rule} -pe smp {threads}
#   -l h_vmem={resources.mem_mb}M -l h_rt=0:{resources.runtime}:0
# cluster-generic-cancel-cmd: qdel

# LSF. Its bsub prints a sentence and not a bare job id, so jobs are cancelled by hand.
# cluster-generic-submit-cmd: >-
#   bsub -J {rule} -n {threads} -W {resources.runtime}
#   -R "span[hosts=1] rusage[mem={resources.mem_mb}MB]"
