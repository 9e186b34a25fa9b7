from bagspace.study.published.export import export_published
from bagspace.study.run.job import job

with job(snakemake):
    inputs = {name: files for name, files in snakemake.input.items() if name != "provenance"}
    export_published(snakemake.config, snakemake.params.manifest, snakemake.output.folder, **inputs)
