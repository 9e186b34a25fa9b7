from bagspace.study.provenance.summary import write_provenance
from bagspace.study.run.job import job

with job(snakemake):
    params, output = snakemake.params, snakemake.output
    write_provenance(params.config, params.sources, snakemake.input.outcomes, output.provenance)
