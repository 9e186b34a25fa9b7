"""Reading labelled bags as a model's training data was read, and checking their labels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bagspace.bags import Bags, as_bags
from bagspace.io.checks import related
from bagspace.io.checks.decisions import Change, Stop
from bagspace.io.columns.names import is_batch
from bagspace.io.dataset import Dataset
from bagspace.io.errors import MissingColumnError, ReadError, counted, listed
from bagspace.io.ids import Spellings
from bagspace.io.options import ReadOptions
from bagspace.io.read import read_by_recipe
from bagspace.io.recipe import Recipe
from bagspace.models.predict import positive_class, task_of
from bagspace.tasks.catalog import CLASSIFICATION, MULTILABEL, REGRESSION, SURVIVAL, Task
from bagspace.tasks.classification import Classes
from bagspace.tasks.labels import as_text, looks_like_quantity, one_per_bag
from bagspace.tasks.multilabel import LabelSets, as_zeros_and_ones, has_several_labels
from bagspace.tasks.regression import as_numbers
from bagspace.tasks.survival import are_outcomes, as_outcomes
from bagspace.tasks.target import Target, Values
from bagspace.utils.files import PathLike
from bagspace.utils.messages import message_of, option

_OUTCOME = ("time", "event", "censored")
# A table may write a class as 1 or as True.
_SAME = {"0": "False", "1": "True", "False": "0", "True": "1"}
# Fewer bags may have just two values of a quantity by chance.
_FEWEST_TO_TELL = 8


def target_of(model: Any) -> Target:
    """Describe what a fitted model predicts, as a study describes a dataset's labels."""
    if (task := task_of(model)) in (REGRESSION, SURVIVAL):
        return task.target_class()()
    names = as_text(model.classes_).tolist()
    if task is MULTILABEL:
        return LabelSets(sorted(names))
    if (positive := positive_class(model)) is None:
        return Classes(sorted(names), has_positive=False)
    return Classes(sorted(names, key=as_text([positive])[0].__eq__), has_positive=True)


def read_for_models(
    path: PathLike, models: Mapping[str, Any], recipes: Mapping[str, Recipe], asked: dict[str, Any]
) -> tuple[Dataset, dict[str, Bags]]:
    """Read a file for several models. Return one dataset, and its bags as each model reads them.

    The file is read once for each distinct recipe.
    """
    datasets = dict[str, Dataset]()
    for name, recipe in recipes.items():
        twin = next((other for other in datasets if recipes[other] == recipe), None)
        datasets[name] = datasets[twin] if twin else _read(path, models[name], recipe, asked)
    return _in_common(datasets), {name: own.bags for name, own in datasets.items()}


def _read(path: PathLike, model: Any, recipe: Recipe, asked: dict[str, Any]) -> Dataset:
    """Read a file with its targets. The `asked` options replace those of the training file."""
    task = task_of(model)
    other = SURVIVAL.name if asked.keys() & _OUTCOME else asked.get("task")
    if other not in (None, task.name):
        raise _other_task(task, f"the options are for {other}")
    reused = _target_options(model, recipe, asked)
    lacking: dict[str, Any] = {}
    while True:
        try:
            dataset = read_by_recipe(path, recipe, with_targets=True, **reused | asked)
            break
        except MissingColumnError as error:
            # Labels that the reader found by itself in training, it may find under another name.
            # Survival needs none.
            can_go = ["group"] + ["label"] * (task is SURVIVAL or "label" not in recipe.options)
            if error.option in reused and error.option in can_go:
                lacking[error.option] = reused.pop(error.option)
                if error.option == "label" and task is SURVIVAL:
                    reused.pop("classes", None)
            elif error.option in reused:
                raise ReadError(
                    f"{path} has no labels where the model's training data had them, for "
                    f"{task.name}. " + message_of(error)
                ) from None
            else:
                raise
    if dataset.y is None:
        way = option("label") + " or give a " + option("label_table")
        raise ReadError(f"{path} has no labels. Name their column with " + way)
    dataset.bags.reading = {"options": {}, "columns": dataset.columns}
    for role, names in lacking.items():
        if role == "group":
            names, so = [names], "it does not group these bags"
        elif task is SURVIVAL:
            so = "no bag is left out for its class"
        else:
            so = f"the label is {listed(dataset.columns.get('label', ()))}"
        dataset = dataset.with_notice(
            f"{path} has no column {listed(names)}, as the training data had, so {so}"
        )
    is_confirmed = REGRESSION.name in (asked.get("task"), recipe.options.get("task"))
    dataset = _in_terms_of(model, dataset, dataset.named_y, is_confirmed=is_confirmed)
    return _grouped(dataset, (reused | asked).get("group"))


def _in_common(datasets: Mapping[str, Dataset]) -> Dataset:
    """Merge the readings of one file into one dataset, which has the covariates of them all."""

    def facts(own: Dataset) -> list[Any]:
        return [*own.bags.ids, *own.labels, *(() if own.groups is None else own.groups)]

    (first, dataset), *others = datasets.items()
    for name, own in others:
        if facts(own) != facts(dataset):
            raise ValueError(
                f"The models {first!r} and {name!r} cannot be compared. They were trained with "
                "options that give different bags, targets or groups of this data. Give the "
                "options that should apply to both, such as --label, --classes, --merge-by or "
                "--group"
            )
        for notice in (notice for notice in own.notices if notice not in dataset.notices):
            dataset = dataset.with_notice(notice, is_leak=notice in own.leaks)
        known = {} if dataset.bags.covariates is None else dict(dataset.bags.covariates)
        if own.bags.covariates is not None and not known.keys() >= set(own.bags.covariates):
            table = dict(own.bags.covariates) | known
            dataset = replace(dataset, bags=dataset.bags.with_covariates(table))
    return dataset


def _target_options(model: Any, recipe: Recipe, asked: dict[str, Any]) -> dict[str, Any]:
    """Return the training file's options for targets and groups, unless others are `asked`."""
    task, given = task_of(model), recipe.options
    found = {name: given[name] for name in ("classes", "keep", *_OUTCOME) if name in given}
    # Where one cell lists several labels, the recipe has their names and not that of the column.
    is_joined = "joined_labels" in recipe.found
    if labels := (not is_joined and recipe.columns.get("label")) or given.get("label"):
        found["label"] = [labels] if isinstance(labels, str) else labels
    elif task is MULTILABEL and not is_joined and model.classes_.dtype.kind in "UO":
        found["label"] = model.classes_.tolist()
    if isinstance(group := given.get("group"), str) and group != "none" and not is_batch(group):
        found["group"] = group
    if asked.keys() & {"event", "censored"}:
        found = {name: value for name, value in found.items() if name not in _OUTCOME[1:]}
    if task is SURVIVAL and "classes" not in found | asked:
        found.pop("label", None)
    # A classifier's labels are left to the reader, which says so if they are quantities.
    if "task" in given or not (task is CLASSIFICATION or is_joined):
        found["task"] = task.name
    return {name: value for name, value in found.items() if name not in asked}


def labelled_in_memory(model: Any, bags: Any, y: Any, groups: Any, task: str | None) -> Dataset:
    """Make a checked dataset of the arguments of `evaluate`. `groups` replace the bags' own."""
    if y is None:
        raise ValueError("There are no labels, as y is None. To only predict, use predict_bags")
    if task not in (None, task_of(model).name):
        raise _other_task(task_of(model), "you gave " + option("task", task))
    bags = as_bags(bags, objects=True)
    group = bags.reading["options"].get("group") if bags.reading and groups is None else groups
    if groups is not None:
        own = None if groups is False else as_text(one_per_bag(groups, bags.ids, "group"))
        bags, group = bags.replace(groups=own, reading=None), False if own is None else "groups"
    dataset = _in_terms_of(model, Dataset(bags, None), y, is_confirmed=task is not None)
    return _grouped(dataset, group)


def _grouped(dataset: Dataset, group: Any) -> Dataset:
    """Group related bags and copies. The checks' notices are dropped, as they speak of splits."""
    options = ReadOptions(group=group)
    for check in (related.group_related_bags, related.group_copies):
        for decision in check(dataset, options):
            if isinstance(decision, Stop):
                raise ReadError(decision.text)
            dataset = decision.dataset if isinstance(decision, Change) else dataset
    if options.group is False:  # This tells `patients_of` that the bags name no patients.
        reading = {"options": {"group": False}, "columns": {}}
        return replace(dataset, bags=dataset.bags.replace(reading=reading))
    return dataset


def _in_terms_of(model: Any, dataset: Dataset, y: Any, *, is_confirmed: bool) -> Dataset:
    """Return the dataset with `y` in the model's task and classes, or say why it does not fit."""
    task, ids = task_of(model), dataset.bags.ids
    if task is SURVIVAL:
        if not (are_outcomes(y) or has_several_labels(y)):
            raise _other_task(task, "the labels are not events and times")
        return replace(dataset, y=as_outcomes(y, ids), task=task.name)
    if are_outcomes(y):
        raise _other_task(task, "the labels are events and times")
    if has_several_labels(y) != (task is MULTILABEL):
        raise _other_task(task, f"each bag has {'one label' if task is MULTILABEL else 'several'}")
    if task is MULTILABEL:
        columns = dataset.columns | {"label": tuple(as_text(model.classes_).tolist())}
        y = _label_matrix(y, columns["label"], dataset.bags)
        return replace(dataset, y=y, columns=columns, task=task.name)
    y = one_per_bag(y, ids, "label")
    dataset = replace(dataset, task=task.name)
    if task is REGRESSION:
        return replace(dataset, y=_numbers(y, ids, is_confirmed))
    return _with_classes(dataset, y, target_of(model))


def _numbers(y: Values, ids: Values, is_confirmed: bool) -> Values:
    try:
        numbers = as_numbers(y, ids)
    except ValueError as error:
        raise _other_task(REGRESSION, f"the labels are not all numbers. {error}") from None
    is_few = len(values := np.unique(numbers)) <= 2 and len(y) >= _FEWEST_TO_TELL
    if is_few and (values % 1 == 0).all() and not is_confirmed:
        raise _other_task(
            REGRESSION,
            f"the labels look like classes: {listed(as_text(values).tolist())}. If they are the "
            "quantity that it predicts, give " + option("task", REGRESSION.name),
        )
    return numbers


def _with_classes(dataset: Dataset, y: Values, target: Any) -> Dataset:
    """Spell each label as the model does. A model of one class against the rest takes any other."""
    known, labels = Spellings(target.classes, are_loose=True), as_text(y).tolist()
    has_rest = target.has_positive and target.classes[0] == f"not {target.classes[1]}"
    rest = target.classes[0] if has_rest else None
    found = {label: known.find(label) or known.find(_SAME.get(label, label)) for label in labels}
    meant = {label: name or rest for label, name in found.items()}
    if y.dtype.kind in "if" and not all(found.values()) and looks_like_quantity(y):
        raise _other_task(CLASSIFICATION, f"the labels are {len(meant):,} different numbers")
    if unknown := [label for label, name in meant.items() if name is None]:
        count = counted(sum(map(labels.count, unknown)), "bag")
        raise ValueError(
            f"The model does not know the class{'es' if unknown[1:] else ''} {listed(unknown)} "
            f"({count}). Its classes are {listed(target.classes)}. Give the labels those names, "
            "or read the file with " + option("classes") + " to leave the other bags out"
        )
    if others := sorted(label for label, name in found.items() if name is None):
        dataset = dataset.with_notice(f"These labels count as {rest!r}: {listed(others, 40)}")
    return replace(dataset, y=np.array([meant[label] for label in labels]))


def _label_matrix(y: Any, names: tuple[str, ...], bags: Bags) -> Values:
    """Return a column for each of the model's labels, matched by name or else by position."""
    given = [*map(str, getattr(y, "columns", ()))]
    cells = np.asarray(y.toarray() if hasattr(y, "toarray") else y, dtype=object)
    if given and not all(map(str.isdigit, names)) and not all(map(str.isdigit, given)):
        if unknown := [name for name in given if name not in names]:
            raise ValueError(f"The model does not know the labels {listed(unknown)}")
        if absent := [name for name in names if name not in given]:
            raise ValueError(f"The bags lack the labels {listed(absent)}, which the model predicts")
        cells = cells[:, [*map(given.index, names)]]
    if cells.shape != (len(bags), len(names)):
        wanted = f"{len(names)} labels for each of {len(bags):,} bags"
        raise ValueError(f"The model needs {wanted}, and got the shape {cells.shape}")
    return as_zeros_and_ones(cells, names, bags.ids)


def _other_task(task: Task, fact: str) -> ValueError:
    return ValueError(f"The model is for {task.name}, but " + fact)
