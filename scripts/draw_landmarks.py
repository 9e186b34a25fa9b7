from bagspace.study.jobs import Places
from bagspace.study.run.job import job
from bagspace.study.steps.distances import open_store
from bagspace.study.steps.sketches import draw_landmarks

with job(snakemake):
    draw_landmarks(
        open_store(Places.of(snakemake.config)),
        snakemake.params.job,
        snakemake.input.bags,
        snakemake.input.splits,
        snakemake.output.pointer,
    )
