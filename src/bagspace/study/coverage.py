"""What a study covers: which experiments run, on which datasets, and with which methods.

The Snakefile reads this, so it imports nothing heavy.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from bagspace.datasets.registry import AS_PUBLISHED
from bagspace.evaluation.records import Cell
from bagspace.experiments import Experiment, Scope, StudyDataset
from bagspace.study.config import Config
from bagspace.study.datasets import StudyDatasets
from bagspace.study.jobs import FitJob

# An experiment, a dataset, a method and perhaps a measure, under those keys.
Place = dict[str, str]


class Coverage:
    """Applies a config's `experiments`, `exclude` and `only_on`, and notes what they leave out.

    Attributes
    ----------
    notices : list of str
        What to tell the user about the things that were left out.
    excluded : list of dict
        The places that `exclude` has removed. A method ranks last in those.
    """

    def __init__(self, config: Config, datasets: StudyDatasets) -> None:
        self._config, self._datasets = config, datasets
        self.counts_families = config["statistics"]["over"] == "families"
        self.notices: list[str] = []
        self.excluded: list[Place] = []

    def settings(self, experiment: Experiment, jobs: Iterable[FitJob]) -> dict[str, Any] | None:
        """Return the experiment's settings with their defaults, or None if it is not to run.

        `jobs` are those of the experiments that were planned before it.
        """
        section = self._config["experiments"].get(experiment.report)
        is_implied = experiment.settings is None or self._config.get(experiment.implied_by or "")
        if (section is None and not is_implied) or not (section or {}).get("enabled", True):
            return None
        schemas = (experiment.settings or {}).items()
        defaults = {key: schema["default"] for key, schema in schemas if "default" in schema}
        settings = {"repeats": self._config["repeats"], **defaults, **(section or {})}
        if experiment.follows:
            names = self._followed(experiment, jobs, is_asked_for=bool(section))
        elif "datasets" in settings:
            names = self._listed(experiment, settings["datasets"])
        else:
            names = [dataset.name for dataset in experiment.datasets([*self._datasets.values()])]
        repeats = settings.get(str(experiment.repeats), experiment.repeats)
        return settings | {"datasets": self._of_its_tasks(experiment, names), "repeats": repeats}

    def cells(self, experiment: Experiment, scope: Scope) -> list[Cell]:
        """Return those of an experiment's cells on one dataset that are to run."""
        assert experiment.cells is not None
        cells = []
        wanted = [c for c in experiment.cells(scope) if self.runs_on(c.method, scope.dataset.name)]
        for cell in self._served(experiment, scope.dataset, wanted):
            place = {"experiment": experiment.name, "dataset": scope.dataset.name}
            place |= {"method": cell.method} | ({"measure": cell.measure} if cell.measure else {})
            named_in_config = experiment.follows or experiment.report
            if not self.is_excluded(place | {"experiment": named_in_config}):
                cells.append(cell if experiment.uses_store else replace(cell, uses_store=False))
            elif place not in self.excluded:
                self.excluded.append(place)
        return cells

    def runs_on(self, method: str, dataset: str) -> bool:
        """Whether `only_on` allows this. What it forbids is not `excluded`, so is not ranked."""
        names = self._config["only_on"].get(method)
        return names is None or dataset.removesuffix(AS_PUBLISHED) in names

    def is_excluded(self, place: Place) -> bool:
        place = place | {"dataset": place["dataset"].removesuffix(AS_PUBLISHED)}
        return any(
            all(place.get(key) in names for key, names in rule.items())
            for rule in self._config["exclude"]
        )

    def _followed(
        self, experiment: Experiment, jobs: Iterable[FitJob], *, is_asked_for: bool
    ) -> list[str]:
        """The dataset of the experiment that this one follows, if that has only one."""
        names = {job.dataset for job in jobs if job.experiment == experiment.follows}
        if len(names) == 1 and not self._config["published"]:
            return list(names)
        if is_asked_for and not experiment.part_of:
            self.notices.append(
                f"The experiment {experiment.name} is left out, because it needs a "
                f"{experiment.follows} of one dataset, without published scores."
            )
        return []

    def _listed(self, experiment: Experiment, wanted: list[str]) -> list[str]:
        """Those of the `wanted` datasets that the study has."""
        if absent := sorted({*wanted} - {*self._datasets, *self._datasets.skipped}):
            self._leave_out(experiment, absent, "it runs only on the study's `datasets`")
        return [name for name in wanted if name in self._datasets]

    def _of_its_tasks(self, experiment: Experiment, names: list[str]) -> list[str]:
        """Those of these datasets whose task the experiment serves, or is not yet known."""
        others = [n for n in names if self._datasets[n].task not in (None, *experiment.tasks)]
        if others and experiment.settings is not None:
            self._leave_out(experiment, others, f"it is only for {', '.join(experiment.tasks)}")
        return [name for name in names if name not in others]

    def _leave_out(self, experiment: Experiment, datasets: list[str], reason: str) -> None:
        if not experiment.part_of:
            left_out = f"The experiment {experiment.name} leaves out {', '.join(datasets)}"
            self.notices.append(f"{left_out}, because {reason}.")

    def _served(
        self, experiment: Experiment, dataset: StudyDataset, cells: list[Cell]
    ) -> list[Cell]:
        """The cells without those whose method cannot serve the dataset's task.

        They may be left out only where families are ranked, since that is done for each metric
        apart. Any other study refuses such a method.
        """
        if not (self.counts_families and dataset.task):
            return cells
        unable = [cell.method for cell in cells if cell.tasks and dataset.task not in cell.tasks]
        notice = (
            f"The experiment {experiment.report} leaves out the methods that cannot serve the task "
            f"{dataset.task}: {', '.join(dict.fromkeys(unable))}."
        )
        if unable and notice not in self.notices:
            self.notices.append(notice)
        return [cell for cell in cells if cell.method not in unable]
