from pathlib import Path

from bagspace.study.job import job
from bagspace.study.redraw import redraw_study

# The job's record belongs with what it draws, not with the study of the config.
snakemake.config["results"] = str(Path(snakemake.output.page).parent)
with job(snakemake):
    redraw_study(snakemake.params.source, snakemake.config["results"], n_jobs=snakemake.threads)
