"""The class that declares an experiment, and the settings and facts that declarations share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from bagspace.evaluation.records import Cell, Splitting, Subsamples
from bagspace.experiments._scope import Scope, StudyDataset
from bagspace.experiments._views import View
from bagspace.tasks.catalog import CLASSIFICATION, TASKS
from bagspace.utils.files import project_file
from bagspace.utils.text import read_csv

EVERY_TASK = tuple(TASKS)
Schema = Mapping[str, Any]

NAME: Schema = {"type": "string"}  # The config checks that something has it.
COUNT: Schema = {"type": "integer", "minimum": 1}
REPEATS: Schema = {**COUNT, "maximum": 1000}
FRACTION: Schema = {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}


def single(description: str, value: Schema, default: Any = None) -> Schema:
    """Return the schema of a setting. The reference of the config shows its description."""
    return {**value, "description": description} | ({} if default is None else {"default": default})


def several(description: str, item: Schema, default: Iterable[Any] | None = None) -> Schema:
    """Return the schema of a setting that lists distinct values."""
    values = {"type": "array", "items": item, "minItems": 1, "uniqueItems": True}
    return single(description, values, None if default is None else list(default))


def one_of(names: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(names)}


# The settings that most experiments have.
ON_DATASETS: dict[str, Schema] = {
    "datasets": several(
        "Run the experiment on only these of the study's datasets. Unless its description says "
        "otherwise, it runs on all that are not artificial.",
        NAME,
    )
}
REPEATED: dict[str, Schema] = {
    **ON_DATASETS,
    "repeats": single(
        "How often to repeat the cross-validation, in place of the study's.", REPEATS
    ),
}


def real(datasets: list[StudyDataset]) -> list[StudyDataset]:
    """The datasets that are not artificial, or all of them if none is real."""
    return [dataset for dataset in datasets if not dataset.artificial] or datasets


def held_out_settings(iterations: int, test_fraction: float) -> dict[str, Schema]:
    """Return the settings that `held_out` needs, with these defaults."""
    return {
        "iterations": single("How many random test sets to draw.", REPEATS, iterations),
        "test_fraction": single("The share of the bags in a test set.", FRACTION, test_fraction),
    }


def held_out(scope: Scope) -> Subsamples:
    """A test set of its own for each repeat, by the setting `test_fraction`."""
    return Subsamples(scope.settings["repeats"], scope.settings["test_fraction"])


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """What to fit on each dataset, and the tables and figures that show the scores.

    Attributes
    ----------
    name : str
        It names the experiment's target, its section of the config and its rows of scores.
    about : str
        What it does, for the reference of the config. It is needed if it has a section.
    place, topic : int, str
        Where it stands on the page, and under which heading in Snakemake's own report.
    views : tuple of View
        Its tables and figures.
    numbered : dict, optional
        Those of them that have a number in the MInD paper, and so are targets of their own, as in
        `{"table2": "tables/table2_point_set"}`.
    settings : dict of JSON schemas, or None
        The keys of its section. It runs if the config has that section, or lists anything under
        the key `implied_by`. With None it has no section, and runs wherever it has datasets.
    part_of : str, optional
        The experiment whose section, exclusions and target it shares.
    follows : str, optional
        Another experiment, whose predictions this one shows. It then runs only if that one has a
        single dataset and takes no published scores.
    datasets : function
        Chooses from the study's datasets, where its section names none.
    tasks : tuple of str
        Those whose datasets it can take.
    cells : function, optional
        What it fits on one dataset.
    splits : function, optional
        How it splits one dataset, if not into the study's folds.
    repeats : int or str
        A number, or the setting that holds it.
    uses_store : bool
        False if its times are to include the dissimilarities.
    takes_outside_scores : bool
        Whether imported predictions and published scores enter it.
    """

    name: str
    about: str = ""
    place: int
    topic: str = "Further experiments"
    views: tuple[View, ...]
    numbered: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Schema] | None = field(default_factory=lambda: REPEATED)
    implied_by: str | None = None
    part_of: str | None = None
    follows: str | None = None
    datasets: Callable[[list[StudyDataset]], list[StudyDataset]] = real
    tasks: tuple[str, ...] = (CLASSIFICATION.name,)
    cells: Callable[[Scope], Iterable[Cell]] | None = None
    splits: Callable[[Scope], Splitting] | None = None
    repeats: int | str = "repeats"
    uses_store: bool = True
    takes_outside_scores: bool = False

    @property
    def report(self) -> str:
        """The name of the target that shows it."""
        return self.part_of or self.name

    @property
    def parts(self) -> list["Experiment"]:
        """This experiment and those that are `part_of` it."""
        return [other for other in declared_experiments().values() if other.report == self.name]

    def views_for(self, task: str | None) -> list[View]:
        """The views of its parts that apply to a task. An unknown task counts as classification."""
        task = task or CLASSIFICATION.name
        return [view for view in self.all_views if task in (view.tasks or TASKS)]

    @property
    def outputs(self) -> list[str]:
        """The files that its target may write in any study, relative to the study's folder."""
        return [file for view in self.all_views if not view.only_with for file in view.files]

    def files_of(self, target: str) -> list[str]:
        """The files of one of its `numbered` tables or figures."""
        return [file for file in self.outputs if file.startswith(f"{self.numbered[target]}.")]

    @property
    def all_views(self) -> list[View]:
        return [view for part in self.parts for view in part.views]

    @property
    def reads(self) -> list[str]:
        """The experiments whose scores its target shows."""
        others = [name for view in self.all_views for name in view.also_reads]
        return [*(part.name for part in self.parts), *others]


@cache
def declared_experiments() -> dict[str, Experiment]:
    """Every experiment by its name, in the order of the page."""
    names = (module.name for module in iter_modules([str(Path(__file__).parent)]))
    modules = (import_module(f"{__package__}.{name}") for name in names if name[0] != "_")
    found = [experiment for module in modules for experiment in module.EXPERIMENTS]
    return {experiment.name: experiment for experiment in sorted(found, key=lambda e: e.place)}


def numbered_targets() -> dict[str, Experiment]:
    """The targets `table1` to `figure8`, each with the experiment that it belongs to."""
    return {name: found for found in declared_experiments().values() for name in found.numbered}


_PAPER_FOLDER = project_file("data/paper")


@cache
def printed_cells(table: str) -> list[dict[str, str]]:
    """The rows of a table in `data/paper`, as text."""
    header, rows = read_csv(_PAPER_FOLDER / f"{table}.csv")
    return [dict(zip(header, row, strict=True)) for row in rows]


def printed_names(key: str) -> list[str]:
    """Every dataset, method or measure of the paper's tables, in their order."""
    cells = (
        cell for file in sorted(_PAPER_FOLDER.glob("*.csv")) for cell in printed_cells(file.stem)
    )
    return list(dict.fromkeys(cell[key] for cell in cells if key in cell))
