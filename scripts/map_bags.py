from bagspace.evaluation.bag_map import BagMap
from bagspace.reporting.faults import forgive
from bagspace.study.run.job import job
from bagspace.study.steps.bag_map import write_map
from bagspace.utils.files import write_typed

with job(snakemake):
    try:
        write_map(snakemake.input.bags, snakemake.output.map)
    except Exception as error:
        forgive(error)  # The report says in the map's place that it is empty.
        write_typed(snakemake.output.map, BagMap(bags=[], points=[], nearest=[], explained=(0, 0)))
