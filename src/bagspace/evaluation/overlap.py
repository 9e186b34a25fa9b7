"""Keeping a model's training bags, and all other bags of their patients, out of its test set.

A "patient" here is any group of related bags, such as a donor or a scaffold, but not a site.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.digests import bag_digests
from bagspace.io.dataset import Dataset
from bagspace.io.errors import counted
from bagspace.learners.base.patients import patients_of
from bagspace.models.predict import first_learner, in_training
from bagspace.tasks.target import Values
from bagspace.utils.messages import option

IN_TRAINING, OF_TRAINING_PATIENTS = "in training", "of patients in training"


class NewBags(NamedTuple):
    """The bags that are new to every model.

    `read_for` has these bags as each model reads them. `assurances` tell the reader of the report
    what was checked.
    """

    dataset: Dataset
    read_for: dict[str, Bags]
    assurances: list[str]


def without_training_bags(
    dataset: Dataset, models: Mapping[str, Any], read_for: Mapping[str, Bags], *, new_patients: bool
) -> NewBags:
    """Leave out the bags that trained any of the models, and all bags of their patients.

    `read_for` has the dataset's bags as each model reads them. With `new_patients`, a test patient
    who has the id of a training patient counts as another person, and stays.

    Raises
    ------
    ValueError
        If no bag is left. Also if only a model or only the test bags name patients, since a test
        bag could then belong to a training patient unnoticed.
    """
    bags, patients = dataset.bags, patients_of(dataset.bags)
    learners = {name: first_learner(model, read_for[name][:1])[0] for name, model in models.items()}
    seen = {name: in_training(model, read_for[name]) for name, model in models.items()}
    is_seen = np.any([np.zeros(len(bags), bool), *(s for s in seen.values() if s is not None)], 0)
    named, of_seen = set[str]().union(*patients), set[str]().union(*compress(patients, is_seen))
    stored = [] if new_patients else filter(None, map(_stored_patients, learners.values()))
    trained = of_seen.union(*(own.among(named) for own in stored))
    is_related = np.array([not own.isdisjoint(trained) for own in patients]) & ~is_seen

    excluded = _in_words(is_seen, is_related, len(models), is_by_id=trained != of_seen)
    if not len(rows := np.flatnonzero(~is_seen & ~is_related)):
        raise ValueError("No bag is left to evaluate: there are only " + excluded)
    if excluded:
        dataset = dataset.with_notice("Left out " + excluded)
    if blind := [name for name, own in seen.items() if own is None]:
        dataset = dataset.with_notice(
            f"{_named(blind)} cannot tell its training bags from new ones. The scores hold only if "
            "none of these bags was in training",
            is_leak=True,
        )
    assurances = [] if blind else ["None of the test bags was in training."]
    if new_patients:
        assurances.append("The test patients were declared new, so their ids were not checked.")
    elif named:
        _refuse_uninformed(_untraceable(learners, read_for, patients), dataset)
        assurances.append("No test patient or group has the id of one in training.")
    elif grouped := {name: own for name, own in learners.items() if _had_patients(own)}:
        dataset = _with_unnamed_patients(dataset, grouped)
    else:
        assurances.append("No patients or groups are named, so none could be checked for overlap.")

    gone = {IN_TRAINING: bags.ids[is_seen], OF_TRAINING_PATIENTS: bags.ids[is_related]}
    left_out = dataset.left_out | {why: tuple(ids) for why, ids in gone.items() if len(ids)}
    new = replace(_as_test_set(dataset, rows), left_out=left_out)
    read_for = {
        name: new.bags if own is bags else _some_of(own, rows) for name, own in read_for.items()
    }
    return NewBags(new, read_for, assurances)


def _stored_patients(learner: Any) -> Any:
    """The names of a learner's training patients, or their digests. None if it has neither."""
    return getattr(learner, "_patients", None)


def _had_patients(learner: Any) -> bool:
    """Whether the training data named patients, even if the model was told to forget them."""
    return bool(_stored_patients(learner)) or hasattr(learner, "_forgot_patients")


def _untraceable(
    learners: Mapping[str, Any], read_for: Mapping[str, Bags], patients: list[set[str]]
) -> list[str]:
    """Return the models whose training patients cannot be found out.

    A model need not know them itself, if each of its training bags has a patient in this data or
    trained another model that does know.
    """
    digests: dict[str, Any] = {
        name: getattr(own, "_training_digests", None) for name, own in learners.items()
    }
    informed = [name for name, own in learners.items() if _stored_patients(own)]
    traced = {digest for name in informed if digests[name] is not None for digest in digests[name]}

    def is_traced(name: str) -> bool:
        if (own := digests[name]) is None:
            return False
        return set(own) <= traced.union(compress(bag_digests(read_for[name]), patients))

    return [name for name in learners if name not in informed and not is_traced(name)]


def _refuse_uninformed(models: list[str], dataset: Dataset) -> None:
    """Stop and ask, if there are models that cannot recognise their training patients."""
    if models:
        raise ValueError(
            f"{_named(models)} does not know the ids of its training patients or groups, so it "
            "cannot leave them out. If you know that no test patient was in training, give "
            + option("new_patients", True)
            + ". Otherwise fit the model again, with the patients named by "
            + _group_option(dataset)
        )


def _with_unnamed_patients(dataset: Dataset, learners: Mapping[str, Any]) -> Dataset:
    """Stop and ask for the test bags' patients, unless the user has called the bags unrelated."""
    if dataset.bags.reading and dataset.bags.reading["options"].get("group") is False:
        return dataset.with_notice(
            "As you chose with "
            + _group_option(dataset, False)
            + ", the test bags were not checked for training patients. The scores hold only if "
            "none of those is among them",
            is_leak=True,
        )
    _refuse_uninformed([n for n, own in learners.items() if not _stored_patients(own)], dataset)
    raise ValueError(
        "The training bags were grouped, such as by patient, but the test bags name no patients or "
        "groups. Some of them could belong to training patients, which would make the scores too "
        "good. Name the patients with "
        + _group_option(dataset)
        + " or, if you know that none of them was in training, give "
        + option("new_patients", True)
    )


def _group_option(dataset: Dataset, value: bool | None = None) -> str:
    """Bags that came from no file were given to `evaluate`, whose option is in the plural."""
    return option("group" if dataset.format else "groups", value)


def _in_words(is_seen: Values, is_related: Values, n_models: int, *, is_by_id: bool) -> str:
    """Count the bags that are left out. `is_by_id` says that only an id gave some of them away."""
    whose = "a model" if n_models > 1 else "the model"
    kinds = (is_seen, ""), (is_related, " of patients or groups")
    counts = " and ".join(
        f"{counted(mask.sum(), 'bag')}{of} that trained {whose}" for mask, of in kinds if mask.any()
    )
    way_out = ". If those are other patients with the same ids, give "
    return counts + way_out + option("new_patients", True) if is_by_id else counts


def _named(models: list[str]) -> str:
    return ("Each of " if models[1:] else "") + ", ".join(f"“{name}”" for name in models)


def _as_test_set(dataset: Dataset, rows: Values) -> Dataset:
    """Return these rows as a dataset whose one split tests them all, and trains on nothing."""
    assert dataset.y is not None
    return replace(
        dataset,
        bags=_some_of(dataset.bags, rows),
        y=dataset.y[rows],
        bag_columns={name: cells[rows] for name, cells in dataset.bag_columns.items()},
        splits=((np.arange(0), np.arange(len(rows))),),
        instance_labels=None,
        merged_from=None,
    )


def _some_of(bags: Bags, rows: Values) -> Bags:
    """Return these rows of the bags, without a copy if that is all of them."""
    return bags if len(rows) == len(bags) else bags[rows]
