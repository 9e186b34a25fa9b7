"""Preparing a comparison for `bagspace compare` and `bagspace.compare`: its config and folder."""

import filecmp
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bagspace.datasets.registry import reserved_names
from bagspace.experiments.summary import SUMMARY
from bagspace.io import Dataset
from bagspace.io.dataset_file import write_dataset
from bagspace.io.errors import counted
from bagspace.launch import methods, sizing
from bagspace.launch.defaults import METHODS, OF_LARGE_BAGS
from bagspace.launch.methods import Entry
from bagspace.launch.reports import checked_style, chosen_metric
from bagspace.launch.targets import Tell, as_studied, positive_advice
from bagspace.study.config import Config, load_config
from bagspace.study.costs import Forecast, demand, forecast
from bagspace.study.jobs import STORED
from bagspace.study.provenance.folder import COMPARE_INPUT, COMPARE_LOG, ResultsFolder
from bagspace.study.sizes import Shape
from bagspace.tasks.catalog import CLASSIFICATION, TASKS
from bagspace.tasks.classification import Classes
from bagspace.tasks.labels import as_text
from bagspace.utils.messages import option

# What the workflow writes in its folder, and so replaces.
RESULTS = (
    *("config.yaml", "scores.csv", "provenance.json", "report.html"),
    *("figures", "logs", "predictions", "scores", "splits", "tables", "work"),
)
_FEWEST_PERMUTATIONS = 19  # With these, p can just reach 0.05.


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of `compare`. Without `methods`, those of the defaults that suit the data."""

    methods: list[Entry] | None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    folds: int
    repeats: int
    metric: str | None
    scaling: str
    seed: int
    permutations: int
    refit: bool
    style: Any
    time_limit: float
    exact: bool = False
    device: str = "cpu"
    retry_failed: bool = False
    import_paths: tuple[str, ...] = ()


def check_results_folder(out: Path) -> None:
    """Refuse a folder that another run is using, or in which results would replace other files."""
    if any((locks := out / ".snakemake" / "locks").glob("*.lock")):
        raise ValueError(f"Another run is using {out}. If it was killed, delete {locks}")
    for name in RESULTS:
        if (out / name).exists() and not (out / COMPARE_LOG).exists():
            raise ValueError(f"The results would replace {out / name}. Choose another folder")


def taken(out: Path, data: str, overwrite: str) -> ValueError:
    """Return the error for a folder with the comparison of other `data`, and name the way out."""
    return ValueError(
        f"{out} holds the comparison of {data}. Choose another folder, or give {overwrite} to "
        "replace that comparison"
    )


def prepare_comparison(
    request: Request,
    dataset: Dataset,
    targets: tuple[Any, Any],
    source: Entry,
    out: Path,
    *,
    cores: int,
    replaces: bool,
    tell: Tell,
    title: str | None = None,
) -> tuple[Config, Forecast, int]:
    """Make `out` ready, and return the config, what the run will take, and on how many cores.

    `targets` is what `checked_targets` returned. `source` has the dataset's title, which decides
    its splits, and its files. Bags without a `path` are copied into `out`. The report shows `title`
    if there is one. With `replaces`, the comparison that is in `out` is removed.
    """
    if in_memory := "path" not in source:
        source = source | {"path": str(out / COMPARE_INPUT), "format": STORED}
    settings = _settings(request, dataset, *targets, source, tell)
    settings["datasets"][0]["title"] = title or source["title"]
    if in_memory:  # A config is refused if its files do not exist.
        _claim(out, replaces)
        _store(dataset, out / COMPARE_INPUT)
    config = load_config([], settings)
    forecast, cores = _admit(config, dataset, targets[0], out, cores, tell)
    if not in_memory:
        _claim(out, replaces)
    return config, forecast, cores


def _claim(out: Path, replaces: bool) -> None:
    """Mark the folder as a comparison's, before anything else is written there."""
    if replaces:
        ResultsFolder(out).clear()
    (out / COMPARE_LOG).parent.mkdir(parents=True, exist_ok=True)
    (out / COMPARE_LOG).touch()


def _store(dataset: Dataset, path: Path) -> None:
    """Equal bags leave the file as it is, since a large one is known by its time."""
    fresh = path.with_name(f".{os.getpid()}.npz")
    write_dataset(fresh, dataset, link=True)
    if path.is_file() and filecmp.cmp(path, fresh, shallow=False):
        fresh.unlink()
    else:
        fresh.replace(path)


def _settings(
    request: Request, dataset: Dataset, y: Any, positive: Any, source: Entry, tell: Tell
) -> Config:
    """Choose the methods and the folds that suit the dataset, and return them as a config."""
    task = TASKS[dataset.task]
    target, studied = as_studied(dataset, y)
    shape = Shape.of(dataset.bags, len(target.score_columns))
    further = OF_LARGE_BAGS if "landmarks" in sizing.shortcuts(shape) else ()
    entries = request.methods or methods.method_entries([*METHODS, *further])
    entries = methods.suited(entries, dataset, are_named=bool(request.methods))
    entries = methods.with_parameters(entries, request.parameters, task.name)
    if not request.methods:
        entries = sizing.affordable(entries, shape, task.name, request.scaling, tell)
    if not request.exact:
        entries = sizing.with_shortcuts(entries, shape, tell)
    metric = chosen_metric(request.metric, task)
    if positive is None and task is CLASSIFICATION:
        entries = methods.without_need_of_positive(entries, y, tell)
        if metric.note:
            remarks = Classes.of(as_text(y), None).remarks
            advice = " To choose, give " + positive_advice(y)
            tell("note", remarks[0] + advice if remarks else metric.note)

    if 0 < request.permutations < _FEWEST_PERMUTATIONS:
        few = f"Under {_FEWEST_PERMUTATIONS} permutations cannot show that a score beats chance."
        tell("warning", f"{few} Take 99 or more.")

    entry = {"name": _plain_name(source["title"]), **source}
    entry |= {"scaling": request.scaling, "task": task.name}
    entry |= {} if positive is None else {"positive": str(positive)}
    folds = request.folds
    if dataset.splits is None:
        folds = _possible_folds(target.needed(studied), dataset.groups, folds, tell)
    else:
        entry |= {} if "test" in entry else {"folds": len(dataset.splits)}
        if request.repeats > 1:
            tell("note", "The splits are given, so they are not repeated.")

    has_classes = any("class" in method for method in entries)
    settings = {
        "name": "compare",
        "results": ".",
        "import_paths": [*([str(Path.cwd())] if has_classes else []), *request.import_paths],
        "folds": folds,
        "metric": metric.name,
        **{key: getattr(request, key) for key in ("repeats", "seed", "time_limit", "retry_failed")},
        "device": request.device,
        "datasets": [entry],
        "methods": entries,
        "experiments": {
            SUMMARY.name: {"permutations": request.permutations, "refit": request.refit}
        },
    }
    if request.style:
        settings["style"] = checked_style(request.style)
    if cache := os.environ.get("BAGSPACE_CACHE"):
        settings["cache"] = absolute(cache)
    return settings


def _admit(
    config: Config, dataset: Dataset, y: Any, out: Path, cores: int, tell: Tell
) -> tuple[Forecast, int]:
    """Refuse a comparison that cannot fit. Else return what it will take, and on how many cores."""
    (entry,), asked = config["datasets"], config["experiments"][SUMMARY.name]
    shape = Shape.of(dataset.bags, len(as_studied(dataset, y)[0].score_columns))
    demands = [demand(one, shape, dataset.task, entry["scaling"]) for one in config["methods"]]
    sizing.require_fitting_memory(demands, shape)
    cores, given = sizing.fitting_cores(cores, demands, tell), dataset.splits
    expected = forecast(
        demands,
        shape,
        config["folds"] if given is None else len(given),
        cores,
        repeats=config["repeats"] if given is None else 1,
        permutations=asked["permutations"],
        refit=asked["refit"],
    )
    sizing.require_room(expected, out, out / config.get("cache", "cache"))
    return expected, cores


def absolute(path: str | os.PathLike[str]) -> str:
    """Return a path that is valid from the results folder too, where the workflow runs."""
    return str(Path(path).expanduser().absolute())


def _plain_name(title: str) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", title.lower()).strip("_")[:60] or "bags"
    # A benchmark's name would put the paper's figures beside the user's.
    return f"own_{name}" if name in reserved_names() else name


def _possible_folds(needed: Mapping[str, Any], groups: Any, wanted: int, tell: Tell) -> int:
    """Return the wanted number of folds, or fewer if a fold would lack the rarest kind of bag."""
    noun = "bag" if groups is None else "group"
    sizes = {
        kind: int(mask.sum()) if groups is None else len(set(groups[mask]))
        for kind, mask in needed.items()
    }
    smallest = min(sizes, key=sizes.__getitem__)
    fact = f"{smallest} has {counted(sizes[smallest], noun)}"
    if sizes[smallest] < 2:
        way_out = (
            "" if groups is None else ". If its bags are unrelated, give " + option("group", False)
        )
        raise ValueError(f"{fact}, and cross-validation needs at least 2" + way_out)
    if sizes[smallest] < wanted:
        tell("note", f"{fact}, so there are {sizes[smallest]} folds and not {wanted}.")
    return min(wanted, sizes[smallest])
