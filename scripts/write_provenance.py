from bagspace.study.job import job
from bagspace.study.provenance import write_provenance

with job(snakemake):
    params, output = snakemake.params, snakemake.output
    write_provenance(params.config, params.sources, snakemake.input.outcomes, output.provenance)
