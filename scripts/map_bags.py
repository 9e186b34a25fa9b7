from bagspace.evaluation.bag_map import BagMap
from bagspace.reporting.faults import forgive
from bagspace.study.jobs import Places
from bagspace.study.run.job import job
from bagspace.study.steps.bag_map import write_map, write_map_of_pass
from bagspace.utils.files import write_typed

with job(snakemake):
    try:
        if sketches := snakemake.params.sketches:
            files = snakemake.input.bags, snakemake.input.splits, snakemake.output.map
            write_map_of_pass(sketches, Places.of(snakemake.config), *files)
        else:
            write_map(snakemake.input.bags, snakemake.output.map)
    except Exception as error:
        forgive(error)  # The report says in the map's place that it is empty.
        write_typed(snakemake.output.map, BagMap(bags=[], points=[], nearest=[], explained=(0, 0)))
