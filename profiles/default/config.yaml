# Snakemake applies this profile to every run. Resources do not belong here: they would replace
# those of a cluster's profile.
cores: all
scheduler: greedy
rerun-incomplete: true
show-failed-logs: true
