from bagspace.study.jobs import Places
from bagspace.study.run.job import job
from bagspace.study.steps.bags import label_instances

with job(snakemake):
    label_instances(snakemake.params.source, Places.of(snakemake.config), snakemake.output.labels)
