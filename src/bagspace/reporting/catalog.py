"""What each report needs and writes. The Snakefile reads this, so it imports nothing heavy."""

from dataclasses import dataclass

from bagspace.distances._registry import MEASURES, module_of


@dataclass(frozen=True)
class Report:
    """A group of tables and figures that one job writes.

    Attributes
    ----------
    modules : tuple of str
        The modules whose source decides a rerun. The first defines `report_<key>`.
    experiments : tuple of str
        The experiments whose scores it reads.
    needs : tuple of str
        Which of "datasets", "properties" and "bags" it reads.
    outputs : tuple of str
        Every file that it writes, relative to the study's folder.

    Examples
    --------
    >>> REPORTS["properties"].outputs[0]
    'tables/table4_properties.csv'
    """

    modules: tuple[str, ...]
    experiments: tuple[str, ...]
    needs: tuple[str, ...]
    outputs: tuple[str, ...]


def _report(
    module: str,
    *,
    experiments: tuple[str, ...] = (),
    needs: tuple[str, ...] = (),
    tables: tuple[str, ...] = (),
    tests: tuple[str, ...] = (),
    figures: tuple[str, ...] = (),
    loads: tuple[str, ...] = (),
) -> Report:
    outputs = (
        *(f"tables/{name}.{suffix}" for name in tables for suffix in ("csv", "md", "tex")),
        *(f"tables/{name}.json" for name in tests),
        *(f"figures/{name}.{suffix}" for name in figures for suffix in ("pdf", "png", "csv")),
    )
    modules = (f"bagspace.reporting._reports.{module}", "bagspace.reporting.build", *loads)
    return Report(modules, experiments, needs, outputs)


def _experiments(*names: str) -> Report:
    return _report("experiments", experiments=names, tables=names, figures=names)


REPORTS: dict[str, Report] = {
    "datasets": _report("datasets", needs=("datasets",), tables=("table1_datasets",)),
    "measures": _report(
        "measures",
        experiments=("measures",),
        tables=("table2_point_set", "table3_distribution"),
        figures=("measures",),
    ),
    "properties": _report("properties", needs=("properties",), tables=("table4_properties",)),
    "comparison": _report(
        "comparison",
        experiments=("comparison",),
        tables=("table5_comparison", "table5_extended"),
        tests=("friedman", "friedman_extended"),
        figures=("critical_difference", "critical_difference_extended"),
    ),
    "reproduction": _report(
        "reproduction",
        experiments=("measures", "comparison", "fixed_split"),
        needs=("datasets", "properties"),
        tables=("reproduction",),
    ),
    "curves": _report(
        "curves",
        experiments=("curves",),
        tables=("curves",),
        figures=("figure7_learning_curves", "figure8_training_time", "test_time"),
    ),
    "illustrations": _report(
        "illustrations",
        figures=(
            "figure1_representations",
            "figure2_minimum_distances",
            "figure3_distributions",
            "figure4_prototype_distances",
            "figure5_artificial_data",
            "mild_toy",
        ),
        # Measures are loaded by name, which the hash of the sources cannot follow.
        loads=tuple(map(module_of, (*MEASURES, "nearest"))),
    ),
    "projections": _report("projections", needs=("bags",), figures=("figure6_projections",)),
    "noise": _experiments("noise", "concept_time"),
    "directions": _experiments("directions"),
    "prototypes": _experiments("prototypes"),
    "neighbours": _experiments("neighbours"),
    "sigma": _experiments("sigma"),
    "miles_kernel": _experiments("miles_kernel"),
    "instances": _experiments("instances"),
    "fixed_split": _report(
        "differences",
        experiments=("fixed_split",),
        tables=("fixed_split",),
        figures=("fixed_split",),
    ),
    "likely_causes": _report(
        "differences", experiments=("likely_causes",), tables=("likely_causes",)
    ),
}
