from pathlib import Path

from bagspace.reporting.page.build import write_page
from bagspace.reporting.scores import read_scores
from bagspace.study.job import job
from bagspace.study.provenance import read_provenance

with job(snakemake):
    folder, scores = Path(snakemake.output.page).parent, read_scores(snakemake.input.scores)
    write_page(folder, snakemake.params.contexts, scores, read_provenance(folder))
