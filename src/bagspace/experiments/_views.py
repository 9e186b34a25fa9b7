"""The ways in which an experiment can be shown, as plain data. `bagspace.reporting` draws them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from bagspace.distances.catalog import CATALOG
from bagspace.evaluation.records import Cell

PICTURE_FORMATS = ("pdf", "png", "svg")


@dataclass(frozen=True)
class Output:
    """A table or a figure. Its files get its `name`, and the page shows its title and caption."""

    name: str
    title: str
    caption: str


@dataclass(frozen=True)
class TableOutput(Output):
    """A table. In Markdown and LaTeX, a `heading` takes the place of the caption."""

    heading: str = ""


@dataclass(frozen=True)
class Plot(Output):
    """A figure with a panel per dataset. It has lines if an `axis` is named, and otherwise dots."""

    axis: str = ""
    log: bool = False
    shows: tuple[Literal["score", "fit_seconds", "predict_seconds"], ...] = ("score",)
    score_label: str = "{}"


def table_and_plot(name: str, title: str, caption: str, **plot: Any) -> dict[str, Any]:
    """Return the `tables` and `figures` of a view that shows the same results in both forms."""
    return {
        "tables": (TableOutput(name, title, caption),),
        "figures": (Plot(name, title, caption, **plot),),
    }


@dataclass(frozen=True, kw_only=True)
class View:
    """Some tables and figures. `reporting/build.py` names the function that draws each subclass.

    Attributes
    ----------
    needs : tuple of str
        What it reads beside scores: any of "datasets", "properties", "bags" and "evidence".
    tables, figures : tuple of Output
    documents : tuple of str
        The names of the JSON files that it writes beside its tables.
    also_reads : tuple of str
        Other experiments whose scores it reads, beside those of its own.
    tasks : tuple of str
        The tasks that it applies to. By default it applies to all.
    only_with, never_with : str
        A key of the report's context, such as "families" or "by". The view applies only if the
        context has a value for the first, and none for the second.
    """

    needs: ClassVar[tuple[str, ...]] = ()

    tables: tuple[TableOutput, ...] = ()
    figures: tuple[Output, ...] = ()
    documents: tuple[str, ...] = ()
    also_reads: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    only_with: str = ""
    never_with: str = ""

    def applies_to(self, context: Mapping[str, object]) -> bool:
        is_wanted = not self.only_with or context.get(self.only_with)
        return bool(is_wanted) and not context.get(self.never_with)

    @property
    def stems(self) -> list[str]:
        """Its tables and figures as paths without a suffix, such as `figures/test_time`."""
        return [
            *(f"tables/{table.name}" for table in self.tables),
            *(f"figures/{figure.name}" for figure in self.figures),
        ]

    @property
    def files(self) -> list[str]:
        return [
            *(f"tables/{t.name}.{suffix}" for t in self.tables for suffix in ("csv", "md", "tex")),
            *(f"tables/{name}.json" for name in self.documents),
            *(
                f"figures/{f.name}.{suffix}"
                for f in self.figures
                for suffix in (*PICTURE_FORMATS, "csv")
            ),
        ]

    def shows(self, stem: str, cell: Cell, own_measures: Collection[str]) -> bool:
        """Whether the table or figure `stem` needs the scores of a cell of its experiment."""
        return True


@dataclass(frozen=True, kw_only=True)
class ByMethod(View):
    """A column per method, and a row per dataset and value of the `setting`, if there is one.

    The finding, which is the sentence that sums up the table, compares the methods at the setting's
    greatest value, or at its `least`. It starts with `condition`, such as "With {} bags". If
    `printed` names a table of the paper, that table's values are shown beside ours. If the setting
    `counts_classes`, a note says what takes the place of classes in other tasks.
    """

    figures: tuple[Plot, ...]
    setting: str = ""
    setting_title: str = ""
    condition: str = ""
    least: bool = False
    counts_classes: bool = False
    times: bool = False
    printed: str = ""


@dataclass(frozen=True, kw_only=True)
class BySetting(View):
    """A row per dataset, and a column per value of the `setting`.

    A column's heading is the value's entry in `titles`, or else the value put into `label`. In
    sentences, that heading is put into `spoken`. If the values ask for a number of training bags,
    `true_count` names a column that says how many there really were.
    """

    figures: tuple[Plot, ...]
    setting: str
    titles: Mapping[str, str] = field(default_factory=dict)
    label: str = "{}"
    spoken: str = "{}"
    times: bool = False
    true_count: str = ""


@dataclass(frozen=True, kw_only=True)
class HeadToHead(View):
    """The learning curves of two methods on the same bags, and the difference between them.

    The difference is the score of the `challenger` minus that of the `baseline`. The finding calls
    each of them by its words in `spoken`.
    """

    figures: tuple[Plot, ...]
    baseline: str
    challenger: str
    spoken: tuple[str, str]


@dataclass(frozen=True, kw_only=True)
class SivalClaims(View):
    """Verdicts on the MInD paper's claims about SIVAL, and the nearest bags that bear on them.

    `by_measure` names the experiment that compares minmin with meanmin. `along_curve` names the one
    that compares MILES with MInD. The `caveat` stands beside every verdict.
    """

    needs = ("bags",)

    by_measure: str
    along_curve: str
    caveat: str


class FitTimes(View):
    """The time that each method takes to fit, in an experiment that scores nothing."""


@dataclass(frozen=True, kw_only=True)
class Ranking(View):
    """Methods over datasets, with tests: all of them, or only these `methods`."""

    printed: str
    methods: tuple[str, ...] | None = None

    def shows(self, stem: str, cell: Cell, own_measures: Collection[str]) -> bool:
        return self.methods is None or cell.method in self.methods


class ByFamily(View):
    """The means that are ranked: a row per method, a column per family, and the metrics apart."""


class OnCommonDatasets(View):
    """The ranking of all methods on the datasets that they all ran on."""


class HeldOut(View):
    """The ranking and its tests once more, without the datasets of development."""


@dataclass(frozen=True, kw_only=True)
class Reported(View):
    """The scores that it `also_reads`, beside those that others report in the `folder` of data."""

    folder: str


@dataclass(frozen=True, kw_only=True)
class ByMeasure(View):
    """A table for each family of measures. A user's own measures go into the first table."""

    families: tuple[str, ...]

    def shows(self, stem: str, cell: Cell, own_measures: Collection[str]) -> bool:
        is_built_in = cell.measure in CATALOG and cell.measure not in own_measures
        family = CATALOG[cell.measure].family if is_built_in else self.families[0]
        tabled = dict(zip(self.stems, self.families, strict=False))  # The tables come first.
        return tabled.get(stem, family) == family


@dataclass(frozen=True, kw_only=True)
class MeasureCurves(View):
    """A column and a line per measure, and a row per dataset and value of the `setting`.

    A second table has the means over the real datasets. The finding compares the families of
    measures at the setting's least and greatest value, which it words as `condition`.
    """

    figures: tuple[Plot, ...]
    setting: str
    setting_title: str
    condition: str


@dataclass(frozen=True, kw_only=True)
class Conventions(View):
    """Cells under our convention and under the paper's, beside those of the `printed` tables."""

    printed: tuple[str, ...]
    titles: Mapping[str, str]


@dataclass(frozen=True)
class PrintedTable:
    """One of the paper's tables, and the `source` of ours: an experiment, or what views need."""

    name: str
    title: str
    source: str


@dataclass(frozen=True, kw_only=True)
class Verdicts(View):
    """Every number that the MInD paper prints, with ours and a verdict on whether they match."""

    needs = ("datasets", "properties")

    printed: tuple[PrintedTable, ...]


@dataclass(frozen=True, kw_only=True)
class OfOneDataset(View):
    """A part of one dataset's report. `reporting/build.py` names the function for each `part`."""

    needs = ("evidence",)

    part: str
    baselines: tuple[str, ...] = ()


class Sizes(View):
    """The number of bags, instances and features of each dataset."""

    needs = ("datasets",)


class Properties(View):
    """How far each measure's matrix is from Euclidean and from metric."""

    needs = ("properties",)


class Projections(View):
    """Each dataset's instances in two dimensions."""

    needs = ("bags",)


class Illustrations(View):
    """Figures of small made-up examples, which need no dataset."""
