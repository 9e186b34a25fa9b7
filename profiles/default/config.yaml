# Snakemake applies this profile to every run. Resources do not belong here: they would replace
# those of a cluster's profile.
cores: all
scheduler: greedy
# A change of code, parameters or inputs reruns a job through its marker file: see rules/hooks.smk.
rerun-triggers: mtime
rerun-incomplete: true
show-failed-logs: true
