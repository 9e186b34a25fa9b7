from bagspace.study.job import job
from bagspace.study.published_steps import export_published

with job(snakemake):
    inputs = {name: files for name, files in snakemake.input.items() if name != "provenance"}
    export_published(snakemake.config, snakemake.params.manifest, snakemake.output.folder, **inputs)
