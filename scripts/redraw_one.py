from pathlib import Path

from bagspace.study.published.manifest import REDRAWN
from bagspace.study.published.redraw import redraw_one
from bagspace.study.run.job import job

with job(snakemake, REDRAWN):
    params = snakemake.params
    redraw_one(Path(params.source), REDRAWN, params.report, params.stem, params.style)
